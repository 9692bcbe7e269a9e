//! Reads a chart's name and version without loading the chart.

use crate::chart::{self, Chart, File, Metadata};

/// What a `Chart.yaml` says, without the rest of its chart.
pub fn read_metadata(chart_yaml: Vec<u8>) -> Result<Metadata, chart::Error> {
    Chart::from_files(vec![File { name: "Chart.yaml".into(), data: chart_yaml.into() }]).map(|chart| chart.metadata)
}
