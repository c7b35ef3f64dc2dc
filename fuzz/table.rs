//! Any bytes give data or an error, as a training file and as rows for its own schema.
#![no_main]

use table::{CsvSource, PredictionTable, ReadOptions, SampleTable, TaskKind, TestTable};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((flags, file)) = bytes.split_first() else { return };
    let select_name = |bit: u8, name: &str| (flags >> bit & 1 == 1).then(|| name.to_owned());
    let task = [None, Some(TaskKind::Regression), Some(TaskKind::Classification), None];
    let training = ReadOptions::new("y")
        .task(task[usize::from(flags & 3)])
        .weight(select_name(2, "w"))
        .group(select_name(3, "g"))
        .time(select_name(4, "t"))
        .categorical(select_name(5, "x"));
    let missing_tokens = select_name(7, "-999").map(|token| vec![token]);
    let source = CsvSource::memory("fuzzed.csv", file).with_missing_tokens(missing_tokens);
    _ = SampleTable::read(&source, &["y".into()], &Vec::from_iter(select_name(3, "g")));
    let Ok(rows) = training.read(&source) else { return };
    assert_eq!(rows.used.iter().filter(|&&used| used).count(), rows.data.rows());
    _ = PredictionTable::read(&source, rows.data.schema(), &Vec::from_iter(select_name(6, "y")));
    _ = TestTable::read(&source, rows.data.schema());
});
