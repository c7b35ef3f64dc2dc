//! Value parsers and help text for clap.

use clap::builder::RangedU64ValueParser;
use pipeline::ShardIndex;

pub fn format_examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".to_owned(), |text, line| text + "\n  bagstack " + line)
}

pub fn build_count_parser(min: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(min..=u32::MAX.into())
}

pub fn parse_shard(text: &str) -> Result<ShardIndex, &'static str> {
    let (number, count) = text.split_once('/').unwrap_or_default();
    match (number.parse(), count.parse()) {
        (Ok(number), Ok(count)) if (1..=count).contains(&number) => {
            Ok(ShardIndex { number, count })
        }
        _ => Err("the value must be I/N with I from 1 to N, such as 1/4"),
    }
}

pub fn parse_probability(text: &str) -> Result<f64, &'static str> {
    let is_probability = |value: &f64| (0.0..=1.0).contains(value);
    text.parse().ok().filter(is_probability).ok_or("the value must be from 0 to 1")
}
