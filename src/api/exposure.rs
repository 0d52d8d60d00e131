//! What the verdicts of monitors give away, and which faults they survive.

use super::findings::document;
use super::{CheckOptions, Error, Findings, Spec, Status};
use crate::base::diagnostic::listed;
use crate::base::effort;
use crate::monitor::compile::configure;
use crate::monitor::config::{Config, find_monitor};
use crate::monitor::exposure::{self, findings::MonitorNetwork};

/// A report examines this many networks of monitors.
const MOST_REPORTED: usize = 6;

/// What [`Spec::explain_monitor`] found.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ExplainedMonitor {
    /// Both answers, for the monitor and those that feed it.
    Network(MonitorNetwork),
    /// The monitors are too large.
    Unknown {
        /// Such as `timed out after 60s`.
        reason: String,
    },
}

impl Spec {
    /// Shows what the verdicts of a monitor and its inputs give away, and which silent or lying
    /// inputs can mislead it, as `socc explain --monitor` does. Of the options, `timeout` and
    /// `cancel` count.
    ///
    /// ```
    /// let spec = socc::Spec::load("fixtures/parking.spec", &[])?;
    /// let findings = spec.explain_monitor("exit", &Default::default())?;
    /// let socc::results::ExplainedMonitor::Network(lot) = findings.data else { panic!() };
    /// assert_eq!(lot.fewest.hides.unwrap(), ["spaces"]);
    /// # Ok::<(), socc::Error>(())
    /// ```
    pub fn explain_monitor(
        &self,
        root: &str,
        options: &CheckOptions,
    ) -> Result<Findings<ExplainedMonitor>, Error> {
        self.run(|spec| {
            let (budget, config) = (options.budget(self.host()), configure(spec, None)?.config);
            let root = find_monitor(root, config.monitors.iter().map(|it| it.name.as_str()))?;
            let (text, data, status) = match exposure::examine(&config, root, budget) {
                Ok(found) => (found.to_string(), ExplainedMonitor::Network(found), Status::Done),
                Err(why) => {
                    let unknown = ExplainedMonitor::Unknown { reason: why.to_string() };
                    (format!("unknown: {why}\n"), unknown, Status::Unknown)
                }
            };
            Ok(Findings::new(&text, document(&data)?, data, status))
        })
    }

    /// For a report, the roots that have inputs. `notes` gets those that are left out.
    pub(super) fn monitor_networks(
        &self,
        config: &Config,
        options: &CheckOptions,
        notes: &mut Vec<String>,
    ) -> Vec<MonitorNetwork> {
        let roots = config.positions(|monitor| monitor.root && !monitor.inputs.is_empty());
        let budget = options.budget(self.host()).with_steps(effort::REPORTED_MONITORS);
        let shown = roots.iter().take(MOST_REPORTED);
        let found = Vec::from_iter(
            shown.filter_map(|&root| exposure::examine(config, root, budget.clone()).ok()),
        );
        let names = roots.iter().map(|&root| &config.monitors[root].name);
        let left_out = listed(names.filter(|&name| found.iter().all(|it| it.root != *name)));
        if !left_out.is_empty() {
            notes.push(format!(
                "For what verdicts give away in {left_out}, run `socc explain --monitor`."
            ));
        }
        found
    }
}
