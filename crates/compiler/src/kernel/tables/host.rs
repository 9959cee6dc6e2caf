//! What computing a table asks of the program around the compiler.

/// The largest tables take gigabytes and minutes, so the caller decides how to fail and which threads to use.
pub trait Host: Sync {
    type Error: Send;

    /// An empty vector with room for `count` items.
    fn reserve<T>(&self, count: usize, purpose: &str) -> Result<Vec<T>, Self::Error>;

    /// Does `work` on every item, on any threads and in any order.
    fn for_each<I: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Result<(), Self::Error> + Sync,
    ) -> Result<(), Self::Error>;
}
