//! Rows of aligned or tab-separated cells.

/// A heading, and the width of its cells: negative to align them left.
pub type Column = (&'static str, isize);

pub struct RowFormat {
    pub columns: &'static [Column],
    pub tsv: bool,
}

impl RowFormat {
    pub fn heading(&self) -> String {
        self.row(self.columns.iter().map(|(heading, _)| heading.to_string()))
    }

    pub fn row(&self, cells: impl IntoIterator<Item = String>) -> String {
        let pad = |(cell, &(_, width)): (String, &Column)| match (self.tsv, width < 0, width.unsigned_abs()) {
            (true, ..) => cell,
            (_, true, width) => format!("{cell:<width$}"),
            (_, false, width) => format!("{cell:>width$}"),
        };
        let cells = cells.into_iter().chain(std::iter::repeat_with(|| "-".into())).zip(self.columns).map(pad);
        Vec::from_iter(cells).join(if self.tsv { "\t" } else { " " }).trim_end().into()
    }
}

/// A figure that may be missing.
pub fn fixed(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

pub fn scientific(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.1e}"))
}
