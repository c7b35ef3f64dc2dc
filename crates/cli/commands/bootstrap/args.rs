//! The flags of `bagstack bootstrap`. The comments are the help text.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use bootstrap::Method;
use clap::ValueEnum;

#[derive(clap::Args)]
pub struct BootstrapArgs {
    /// The input file, or - for standard input
    #[arg(value_name = "DATA.csv")]
    pub file: PathBuf,
    #[command(flatten)]
    pub csv: crate::args::csv::CsvArgs,
    /// A column of numbers; two for a correlation or a ratio
    #[arg(long, value_name = "COL", required = true, num_args = 1..)]
    pub column: Vec<String>,
    /// mean, variance, sd, median, quantile:P, trimmed-mean:FRACTION, correlation, or ratio (of the
    /// two columns' sums)
    #[arg(long, value_name = "NAME", default_value = "mean")]
    pub statistic: StatisticArg,
    /// The interval method [default: bca; beta for rare events, order statistics for extreme
    /// quantiles, studentized for small samples]
    #[arg(long)]
    pub method: Option<MethodArg>,
    /// The confidence level
    #[arg(long, value_name = "P", default_value_t = 0.95, value_parser = parse_level)]
    pub level: f64,
    /// Compute only this one-sided bound
    #[arg(long)]
    pub side: Option<SideArg>,
    /// The number of resamples
    #[arg(long, value_name = "N", default_value_t = 9_999)]
    pub replicates: usize,
    /// Compare two arms, identified by this column
    #[arg(long, value_name = "COL", requires = "control")]
    pub by: Option<String>,
    /// The control arm
    #[arg(long, value_name = "ARM", requires = "by", allow_negative_numbers = true)]
    pub control: Option<String>,
    /// The treatment arm, if there are more than two arms
    #[arg(long, value_name = "ARM", requires = "by", allow_negative_numbers = true)]
    pub treatment: Option<String>,
    /// How to compare the arms [default: difference]
    #[arg(long, requires = "by")]
    pub compare: Option<ComparisonArg>,
    /// Resample whole groups of rows, identified by this column, such as a user ID
    #[arg(long, value_name = "COL")]
    pub group: Option<String>,
    /// Resample separately within each value of this column
    #[arg(long, value_name = "COL")]
    pub strata: Option<String>,
    /// For a time series: resample blocks of this many consecutive rows, or estimate the length
    #[arg(long, value_name = "N|auto", conflicts_with = "size")]
    pub block: Option<BlockArg>,
    /// Draw only this many rows or groups, and rescale the replicates
    #[arg(long, value_name = "M")]
    pub size: Option<usize>,
    /// With --size: the convergence rate, such that the error shrinks as n^-POWER [default: 0.5]
    #[arg(long, value_name = "POWER", requires = "size")]
    pub rate: Option<f64>,
    /// The resampling scheme [default: circular with --block, else ordinary]
    #[arg(long)]
    pub scheme: Option<SchemeArg>,
    /// The random seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatisticArg {
    Mean,
    Variance,
    StandardDeviation,
    Quantile(f64),
    TrimmedMean(f64),
    Correlation,
    Ratio,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MethodArg {
    Bca,
    Percentile,
    Basic,
    Normal,
    #[value(alias = "bc")]
    BiasCorrected,
    Studentized,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SideArg {
    Lower,
    Upper,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ComparisonArg {
    /// The treatment minus the control
    Difference,
    /// That difference as a fraction of the control
    Relative,
}

#[derive(Clone, Copy)]
pub enum BlockArg {
    Auto,
    Length(usize),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SchemeArg {
    /// Independent draws with replacement
    Ordinary,
    /// Each row equally often over all resamples
    Balanced,
    /// Random weights for all rows
    Bayesian,
    /// Draws without replacement; needs --size
    Subsample,
    /// Blocks that stay within the series
    Moving,
    /// Blocks that wrap around the end of the series
    Circular,
    /// Circular blocks of random lengths
    Stationary,
}

impl StatisticArg {
    pub fn column_count(self) -> usize {
        if matches!(self, Self::Correlation | Self::Ratio) { 2 } else { 1 }
    }
}

impl FromStr for StatisticArg {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, parameter) =
            text.split_once(':').map_or((text, None), |(name, parameter)| (name, Some(parameter)));
        Ok(match (name, parameter.map(str::parse)) {
            ("mean", None) => Self::Mean,
            ("variance" | "var", None) => Self::Variance,
            ("sd" | "std" | "standard-deviation", None) => Self::StandardDeviation,
            ("median", None) => Self::Quantile(0.5),
            ("quantile", Some(Ok(probability))) => Self::Quantile(probability),
            ("trimmed-mean", Some(Ok(fraction))) => Self::TrimmedMean(fraction),
            ("correlation", None) => Self::Correlation,
            ("ratio" | "ratio-of-sums", None) => Self::Ratio,
            _ => {
                return Err("expected mean, variance, sd, median, correlation, ratio, \
                            or as in quantile:0.9 or trimmed-mean:0.1");
            }
        })
    }
}

impl fmt::Display for StatisticArg {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Mean => "mean".into(),
            Self::Variance => "variance".into(),
            Self::StandardDeviation => "standard deviation".into(),
            Self::Quantile(0.5) => "median".into(),
            Self::Quantile(probability) => format!("{probability} quantile"),
            Self::TrimmedMean(fraction) => format!("{fraction} trimmed mean"),
            Self::Correlation => "correlation".into(),
            Self::Ratio => "ratio of sums".into(),
        })
    }
}

impl From<MethodArg> for Method {
    fn from(name: MethodArg) -> Self {
        match name {
            MethodArg::Bca => Self::Bca,
            MethodArg::Percentile => Self::Percentile,
            MethodArg::Basic => Self::Basic,
            MethodArg::Normal => Self::Normal,
            MethodArg::BiasCorrected => Self::BiasCorrected,
            MethodArg::Studentized => Self::Studentized,
        }
    }
}

impl FromStr for BlockArg {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            _ => text.parse().map(Self::Length).map_err(|_| "expected a number of rows, or auto"),
        }
    }
}

fn parse_level(text: &str) -> Result<f64, &'static str> {
    let level = text.parse().ok().filter(|&level| level > 0.0 && level < 1.0);
    level.ok_or("expected a number between 0 and 1, as in 0.95")
}
