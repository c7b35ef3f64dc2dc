//! Output files, pipes, formula escaping and terminal escaping.

use std::fs::{self, File};
use std::process::{Command, Output};

use stacking::escape::is_nonprinting;

use crate::{PENGUINS, TestDirectory};

const FIT_TREE: &str = "fit penguins.csv --target species --model tree";

/// Runs a POSIX shell script in which `"$0"` is the command.
pub fn run_script(directory: &TestDirectory, script: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_bagstack")]).current_dir(directory.path(""));
    shell.output().unwrap()
}

#[track_caller]
pub fn assert_failure(output: &Output, expected_message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && stderr.contains(expected_message), "{output:?}");
}

#[test]
fn no_output_overwrites_an_input() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species --model tree -o m");
    fs::hard_link(directory.path("penguins.csv"), directory.path("link.csv")).unwrap();
    let model = directory.read("m");
    for args in [
        "fit penguins.csv --target species -o ./penguins.csv",
        "fit penguins.csv --target species --held-out link.csv",
        "predict m penguins.csv -o penguins.csv",
        "predict m penguins.csv -o m",
    ] {
        directory.assert_rejected(args, "is an input");
    }
    directory.assert_rejected(
        "fit penguins.csv --target species -o new --held-out ./new",
        "the model's own file",
    );
    let input = File::open(directory.path("penguins.csv")).unwrap();
    assert!(
        !directory
            .build_command("predict m - -o penguins.csv")
            .stdin(input)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(directory.read("penguins.csv") == PENGUINS.as_bytes() && directory.read("m") == model);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_file() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species -o m");
    directory.write("old", "earlier");
    for args in
        ["fit penguins.csv --target year -o old", "predict m penguins.csv --probabilities -o old"]
    {
        // A limit on the size of files fails a write as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {args}");
        assert_failure(&run_script(&directory, &script), "cannot write old");
        assert_eq!(directory.read("old"), b"earlier");
        assert_eq!(directory.path("").read_dir().unwrap().count(), 3);
    }
}

#[test]
fn closed_standard_output_is_a_quiet_exit() {
    let directory = TestDirectory::new();
    for args in [
        "fit penguins.csv --target species -o m --held-out held.csv --report report.html",
        "predict m penguins.csv",
        #[cfg(unix)]
        "predict m penguins.csv -o /dev/stdout",
        "describe m --json",
        "completions bash",
    ] {
        let writer = std::io::pipe().unwrap().1;
        let output = directory.build_command(args).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    assert!(directory.path("held.csv").exists() && directory.path("report.html").exists());
}

#[test]
fn kept_text_and_classes_never_become_formulas() {
    let directory = TestDirectory::new();
    directory
        .run_with_input("x,y\n0,=A1\n1,-1\n0,=A1\n1,-1\n", "fit - --target y --model tree -o m");
    let run = directory.run_with_input(
        "@name,x\n+SUM(A1),-0.50\n\"Doe, J\",001\n",
        "predict m - --keep x --keep @name -o out.csv",
    );
    let expected = "x,'@name,prediction\n-0.50,'+SUM(A1),'=A1\n001,\"Doe, J\",-1\n";
    assert_eq!(String::from_utf8(directory.read("out.csv")).unwrap(), expected);
    assert!(run.stderr.contains("apostrophe in 3 cells"), "{}", run.stderr);
}

#[cfg(unix)]
#[test]
fn standard_output_under_another_name_is_appended_to() {
    let directory = TestDirectory::new();
    directory.run("fit penguins.csv --target species --model tree -o m");
    directory.write("log", "earlier\n");
    let log = File::options().append(true).open(directory.path("log")).unwrap();
    directory.build_command("predict m penguins.csv -o log").stdout(log).output().unwrap();
    assert!(directory.read("log").starts_with(b"earlier\nprediction\nAdelie\n"));
}

#[cfg(unix)]
#[test]
fn no_output_overwrites_another_through_a_link() {
    let directory = TestDirectory::new();
    std::os::unix::fs::symlink("m", directory.path("link.html")).unwrap();
    let fit = "fit penguins.csv --target species --model tree -o m";
    directory.assert_rejected(&format!("{fit} --report link.html"), "dangling symbolic link");
    directory.run(fit);
    directory.assert_rejected(&format!("{fit} --report link.html"), "the model's own file");
}

#[test]
fn default_output_keeps_every_earlier_model() {
    let directory = TestDirectory::new();
    let fit_with_depth = |depth: usize| {
        let run = directory.run(&format!("{FIT_TREE} --max-depth {depth}"));
        (directory.read("penguins.bagstack"), run.stderr)
    };
    let (first, notes) = fit_with_depth(1);
    assert!(!notes.contains(".bak"));
    let (second, notes) = fit_with_depth(2);
    assert!(notes.contains("kept as penguins.bagstack.bak"), "{notes}");
    assert_eq!(directory.read("penguins.bagstack.bak"), first);
    let (third, notes) = fit_with_depth(3);
    assert!(notes.contains("penguins.bagstack.bak.1"), "{notes}");

    directory.assert_rejected(&format!("{FIT_TREE} --folds 400"), "344");
    directory
        .assert_rejected(&format!("{FIT_TREE} --held-out penguins.bagstack.bak"), "its backup");
    #[cfg(unix)]
    assert_failure(
        &run_script(&directory, "trap '' XFSZ; ulimit -f 1; \"$0\" fit penguins.csv --target sex"),
        "cannot write penguins.bagstack",
    );
    let read_model = |suffix| directory.read(&format!("penguins.bagstack{suffix}"));
    assert_eq!(["", ".bak", ".bak.1"].map(read_model), [&third[..], &second, &first]);

    // Identical models share one backup.
    (0..3).for_each(|_| _ = fit_with_depth(3));
    assert_eq!([".bak", ".bak.2"].map(read_model), [third, second]);
    assert!(!directory.path("penguins.bagstack.bak.3").exists());
}

#[cfg(unix)]
#[test]
fn library_save_keeps_symlinks_fifos_and_modes() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    let directory = TestDirectory::new();
    directory.run(&format!("{FIT_TREE} -o m"));
    let model = stacking::load(directory.path("m")).unwrap();
    let expected = model.to_bytes().unwrap();
    let read_mode = |name| directory.path(name).metadata().unwrap().permissions().mode() & 0o777;

    model.save(directory.path("new")).unwrap();
    assert_eq!(read_mode("new"), read_mode("penguins.csv"));

    directory.write("target", "earlier");
    fs::set_permissions(directory.path("target"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("target", directory.path("link")).unwrap();
    model.save(directory.path("link")).unwrap();
    assert!(directory.path("link").is_symlink());
    assert_eq!((directory.read("target"), read_mode("target")), (expected.clone(), 0o640));

    symlink("absent", directory.path("dangling")).unwrap();
    assert!(model.save(directory.path("dangling")).unwrap_err().to_string().contains("dangling s"));

    assert!(run_script(&directory, "mkfifo fifo").status.success());
    let fifo = directory.path("fifo");
    let reader = std::thread::spawn(move || fs::read(fifo).unwrap());
    model.save(directory.path("fifo")).unwrap();
    assert!(directory.path("fifo").metadata().unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), expected);

    let script = format!("cat fifo > copy & \"$0\" {FIT_TREE} -o fifo; wait");
    assert!(run_script(&directory, &script).status.success());
    assert_eq!(directory.read("copy"), directory.read("m"));
}

#[cfg(unix)]
#[test]
fn closed_pipe_on_another_output_fails_and_keeps_the_other_outputs() {
    let outputs = [("-o", "m"), ("--held-out", "h"), ("--curve", "c"), ("--report", "r")];
    for (closed_flag, _) in outputs {
        let directory = TestDirectory::new();
        let mut args = "fit penguins.csv --target species --model forest --trees 5".to_owned();
        for (flag, name) in outputs {
            args += &format!(" {flag} {}", if flag == closed_flag { "/dev/fd/0" } else { name });
        }
        let writer = std::io::pipe().unwrap().1;
        let output = directory.build_command(&args).stdin(writer).output().unwrap();
        assert_failure(&output, "cannot write /dev/fd/0: Broken pipe");
        for (flag, name) in outputs {
            assert_eq!(directory.path(name).exists(), flag != closed_flag, "{args}: {name}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn descriptor_outputs_are_written_at_their_offset() {
    let directory = TestDirectory::new();
    directory.run(&format!("{FIT_TREE} -o m"));
    let predictions = directory.run("predict m penguins.csv").stdout;
    std::os::unix::fs::symlink("/dev/fd/3", directory.path("link")).unwrap();
    for (path, descriptor) in
        [("/dev/fd/3", 3), ("/proc/self/fd/3", 3), ("link", 3), ("/dev/stderr", 2), ("log", 2)]
    {
        for (redirection, kept) in [(">>", "earlier\n"), (">", "")] {
            directory.write("log", "earlier\n");
            let script = format!(
                "{{ \"$0\" predict m penguins.csv -o {path} && echo end >&{descriptor}; }} \
                 {descriptor}{redirection}log"
            );
            assert!(run_script(&directory, &script).status.success(), "{script}");
            assert_eq!(directory.read("log"), format!("{kept}{predictions}end\n").as_bytes());
        }
    }
    for (arguments, message) in [
        ("-o /dev/fd/3 3<log", "Bad file descriptor"),
        ("-o /dev/fd/9 9>&-", "not open"),
        ("-o /dev/fd/3 3>>m", "is an input"),
        (">>penguins.csv", "is an input"),
    ] {
        let script = format!("\"$0\" predict m penguins.csv {arguments}");
        assert_failure(&run_script(&directory, &script), message);
    }
}

#[cfg(unix)]
#[test]
fn model_never_shares_a_stream_with_text() {
    let directory = TestDirectory::new();
    directory.run(&format!("{FIT_TREE} -o m"));
    for command in [FIT_TREE, "vote m m"] {
        directory.assert_rejected(&format!("{command} -o /dev/stdout"), "standard output");
        directory.assert_rejected(&format!("{command} -o /dev/stderr"), "standard error");
    }
    let run_fit = |suffix| run_script(&directory, &format!("\"$0\" {FIT_TREE} {suffix}"));
    assert_failure(&run_fit("-o /dev/fd/3 3>&1"), "standard output");
    assert_eq!(run_fit("-o /dev/fd/3 3>&1 >/dev/null").stdout, directory.read("m"));
    assert!(run_fit("-o /dev/null --held-out /dev/null >/dev/null 2>&1").status.success());
}

#[cfg(target_os = "linux")]
#[test]
fn unwritable_output_is_rejected_before_any_input_is_read() {
    let directory = TestDirectory::new();
    for command in [
        "fit absent.csv --target y -o",
        "fit absent.csv --target y --held-out",
        "fit absent.csv --target y --curve",
        "fit absent.csv --target y --report",
        "predict absent absent.csv -o",
        "dependence absent absent.csv --column x -o",
        "export absent -o",
        "merge absent -o",
        "vote absent -o",
    ] {
        // Not even root can create a file in /proc.
        for path in ["/proc/output", "/dev/full", ".", "new/"] {
            directory
                .assert_rejected(&format!("{command} {path}"), &format!("cannot write {path}"));
        }
    }
    assert_eq!(directory.path("").read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn read_only_file_or_directory_is_rejected_for_an_unprivileged_user() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    const UNPRIVILEGED_ID: u32 = 65_534;

    let directory = TestDirectory::new();
    // The build directory may be private to root. A copy made by this process could fail to
    // execute, since a concurrent fork would inherit its open descriptor.
    let setup = "cp \"$0\" bagstack && mkdir -m 555 locked && mkfifo -m 444 fifo \
                 && echo earlier > file && chmod 444 file";
    assert!(run_script(&directory, setup).status.success());
    fs::set_permissions(directory.path(""), PermissionsExt::from_mode(0o777)).unwrap();
    for path in ["locked/m", "file", "fifo"] {
        let mut command = Command::new(directory.path("bagstack"));
        command.args(["fit", "absent.csv", "--target", "y", "-o", path]);
        if directory.path("file").metadata().unwrap().uid() == 0 {
            command.uid(UNPRIVILEGED_ID).gid(UNPRIVILEGED_ID);
        }
        let output = command.current_dir(directory.path("")).output().unwrap();
        assert_failure(&output, &format!("cannot write {path}: Permission denied"));
    }
    assert_eq!(directory.read("file"), b"earlier\n");
}

#[test]
fn csv_writer_escapes_every_position_where_a_cell_can_start() {
    let cases = [
        ("a;=1+1", "\"a;'=1+1\""),
        ("a; @x;-1", "\"a;' @x;'-1\""),
        ("a;\"=1", "\"a;'\"\"=1\""),
        ("a;=", "\"a;'=\""),
        ("a\t+x", "\"a\t'+x\""),
        ("\t=1", "\"'\t'=1\""),
        ("a\r\n=1", "\"a\r\n'=1\""),
        ("\u{a0}\u{200b}=1", "'\u{a0}\u{200b}=1"),
        ("＝1+1", "'＝1+1"),
        ("＋x", "'＋x"),
        ("－x", "'－x"),
        ("a;＠x", "\"a;'＠x\""),
        ("a-b; c=d", "\"a-b; c=d\""),
        ("40.7,-74.0", "\"40.7,-74.0\""),
        ("-1.5e3", "-1.5e3"),
        ("-", "-"),
    ];
    for (text, expected) in cases {
        let (mut file, expected_count) = (Vec::new(), usize::from(expected.contains('\'')));
        assert_eq!(table::write::header(&mut file, [text]).unwrap(), expected_count, "{text:?}");
        let escaped_count = table::write::rows(&mut file, 2_000, |_, line| _ = line.text(text));
        assert_eq!(escaped_count.unwrap(), 2_000 * expected_count, "{text:?}");
        assert!(file == format!("{expected}\n").repeat(2_001).as_bytes(), "{text:?}");
    }
}

#[test]
fn every_csv_output_counts_its_escaped_cells() {
    let directory = TestDirectory::new();
    directory.write("train.csv", "=x,y\n".to_owned() + &"a;=1,p\nb,＝q\n".repeat(3));
    let fit = directory.run("fit train.csv --target y --model tree -o m --held-out held.csv");
    assert!(fit.stderr.contains("apostrophe in 6 cells"), "{}", fit.stderr);
    let dependence = directory.run("dependence m train.csv --column =x");
    assert!(dependence.stderr.contains("apostrophe in 2 cells"), "{}", dependence.stderr);
    assert!(!directory.run_with_input("=x\na;=1\n", "predict m -").stderr.contains("apostrophe"));
}

#[test]
fn nonprinting_characters_never_reach_the_terminal() {
    let directory = TestDirectory::new();
    let name = "größe\u{202e}\u{200b}\u{9b}\u{1b}\u{e0041}";
    let records = format!("a{name},p{name},1\nb,q,2\na{name},p{name},4\nb,q,8\n").repeat(5);
    directory.write(name, format!("x{name},y{name},value\n{records}"));
    for args in [
        format!("fit {name} --target y{name} --model forest --importance -o m{name}"),
        format!("fit {name} --target y{name} --model tree --ignore value -o tree"),
        format!("fit {name} --target y{name} --model tree -o m{name} --json"),
        format!("evaluate tree {name} --importance"),
        format!("bootstrap {name} --column value --by x{name} --control b"),
        format!("vote tree tree -o v{name}"),
        format!("describe absent{name}"),
        format!("fit {name} --target y --model {name}"),
        format!("fit {name} --target y --member forest:{name}"),
        "describe tree".into(),
        "describe tree --json".into(),
        "export tree".into(),
        "export tree --format graphviz".into(),
    ] {
        let output = directory.build_command(&args).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            !text.contains(|entry| entry != '\n' && is_nonprinting(entry)),
            "{args:?}: {text:?}"
        );
        let expected = if args.ends_with("--json") { r"\u202e" } else { r"\u{202e}" };
        assert!(text.contains(expected) && text.contains("größe"), "{args:?}: {text:?}");
    }
    assert_eq!(directory.run_json("describe tree")["target"], format!("y{name}"));
    // CSV that does not go to a terminal keeps its values.
    assert!(directory.run(&format!("predict tree {name}")).stdout.contains(name));
}
