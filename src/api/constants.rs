//! The constants that a caller may override.

use super::Spec;

impl Spec {
    /// The name and the present value of each constant, spelt as `-D NAME=VALUE` takes them. Those
    /// whose value has no such spelling, such as a set, are left out.
    ///
    /// ```
    /// let spec = socc::Spec::load("fixtures/leak3_reposts.spec", &[("p", "1/2")])?;
    /// assert_eq!(spec.constants(), [("polite", "false"), ("p", "0.5")]);
    /// let spec = socc::Spec::parse("net.spec", "const keep = 7d; const due = 1month;", &[])?;
    /// assert_eq!(spec.constants(), [("keep", "7d"), ("due", "1month")]);
    /// # Ok::<(), socc::Error>(())
    /// ```
    pub fn constants(&self) -> Vec<(&str, &str)> {
        let constants = self.inner.definitions.iter().filter(|each| each.kind == "constant");
        constants.filter_map(|each| Some((&*each.name, each.detail.as_deref()?))).collect()
    }
}
