//! Simulated logs, as monitors read them.

use serde_json::Value;

use super::{number, project_of};
use crate::network::generate::{Generator, Shape};
use crate::support::{Project, Run, seeds, snapshot, snapshot_diagnostics};

/// The closing counts of the monitor, over simulated runs.
fn monitored(project: &Project, monitor: &str, runs: u32, seed: u64) -> Value {
    let log = project.run(&[
        "simulate",
        "net.spec",
        "--runs",
        &runs.to_string(),
        "--seed",
        &seed.to_string(),
    ]);
    let run = Run::of(
        &mut project.command(&["monitor", "net.spec", "--json"]),
        log.expect_exit(0).stdout.as_bytes(),
    );
    let end =
        run.json_lines().into_iter().find(|line| line["end"] == true && line["monitor"] == monitor);
    end.unwrap_or_else(|| panic!("{run:?}"))
}

#[test]
fn the_share_of_runs_that_break_a_secret_is_its_leak() {
    const RUNS: u32 = 600;
    let mut uncertain = 0;
    for seed in seeds(45) {
        let network = Generator::new(
            seed,
            [Shape::Reposts, Shape::Monotone, Shape::Anything][seed as usize % 3],
        )
        .network();
        let secret =
            format!("secret m0 within agents - {} risk 0.5;", network.name(network.people - 1));
        let project = Project::with_spec(&(network.spec(&[]) + &secret));
        let leak =
            number(&project.answers(&["--check", "m0.leak", "--engine", "exact"])[0]["value"]);
        let counts = monitored(&project, "m0.kept", RUNS, seed);
        let share = number(&counts["false"]) / f64::from(RUNS);
        let deviation = (leak * (1.0 - leak) / f64::from(RUNS)).sqrt();
        assert!(
            (share - leak).abs() <= 4.0 * deviation,
            "{share} for {leak}\n{}",
            project.read("net.spec")
        );
        uncertain += usize::from(deviation > 0.0);
    }
    assert!(uncertain >= 10, "only {uncertain} leaks are neither 0 nor 1");
}

#[test]
fn a_run_in_which_nothing_happens_still_counts() {
    let project = Project::with_spec(
        "agent a, b; message m;
         rules for a { believes m; when believes m { chance 0.5: send m to b; } }
         secret m within a;",
    );
    let counts = monitored(&project, "m.kept", 200, 1);
    assert_eq!(number(&counts["false"]) + number(&counts["unknown"]), 200.0);
    assert!((70.0..130.0).contains(&number(&counts["false"])), "{counts}");
}

#[test]
fn a_spec_that_renames_the_fields_reads_its_own_simulation() {
    let project = Project::with_spec(
        r#"agent a, `b "é"`; message m; post m from a to `b "é"`; secret m within a;
           log { event = Action == "share" ? "send" : Action; to = Recipient; run = Case; }"#,
    );
    assert_eq!(monitored(&project, "m.kept", 3, 0)["false"], 3);
}

#[test]
fn more_runs_extend_the_same_log() {
    let project = project_of("beliefs.spec");
    let log = |runs| {
        project.run(&["simulate", "net.spec", "--seed", "4", "--runs", runs]).expect_exit(0).stdout
    };
    assert!(log("9").starts_with(&log("3")));
    snapshot("simulate@beliefs", &log("3"));
}

#[test]
fn a_spec_without_a_network_is_refused() {
    snapshot_diagnostics(
        "nothing_to_simulate",
        "var x: bool;\ncheck c: x | !x;",
        &["simulate", "net.spec"],
    )
    .expect_exit(2);
}
