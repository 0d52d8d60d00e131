//! Monitors over network facts.

use super::{monitor, outcome};
use crate::support::Project;

const NETWORK: &str =
    "type Place = {paris, rome}; agent bob, cathy, jim; agent `Mary Ann` { believes gripe; }
    message gripe; message at(agent, Place); post gripe from bob to cathy;";

fn observed(formula: &str, rows: &str) -> String {
    let spec = format!("{NETWORK} monitor m {{ observe {formula}; }}");
    outcome(&spec, format!("event,from,to,agent,message\n{rows}\n"))
}

#[test]
fn facts_become_true_at_their_record_and_stay_true() {
    let rows = "send,bob,cathy,,gripe\nsend,cathy,jim,,\"at(bob,paris)\"\nbelieve,,,jim,!gripe\nsend,cathy,jim;bob,,gripe";
    for (fact, step) in [
        ("cathy received gripe", 1),
        ("`Mary Ann` believes gripe", 1),
        ("jim received at(bob, paris)", 2),
        ("jim believes !gripe", 3),
        ("bob sent gripe & cathy sent gripe", 4),
        ("cathy sent gripe to bob", 4),
        ("jim received gripe from cathy", 4),
        ("count(a in agents: a received gripe) >= 3", 4),
    ] {
        assert_eq!(observed(&format!("F({fact})"), rows), format!("m true at {step}"), "{fact}");
    }
    for fact in ["jim believes gripe", "jim received gripe from bob", "jim received at(bob, rome)"]
    {
        assert_eq!(observed(&format!("F({fact})"), rows), "", "{fact}");
    }
}

#[test]
fn certain_and_impossible_checks_are_monitors_per_run() {
    let spec = format!(
        "{NETWORK} check told: P>=1 [ F cathy received gripe ]; check safe: P<=0 [ F jim received gripe ];"
    );
    let log = "run,event,from,to,message\n1,send,bob,cathy,gripe\n2,send,bob,jim,gripe\n";
    assert_eq!(outcome(&spec, log), "safe[2] false at 2, told[1] true at 1");
}

#[test]
fn an_undeclared_recipient_is_an_outsider() {
    let spec = format!("{NETWORK} secret gripe within cathy;");
    let run = monitor(
        &spec,
        "event,from,to,message\nsend,bob,cathy,gripe\nsend,cathy,eve,gripe\n",
        &["--json"],
    );
    assert_eq!(super::brief(&run), "gripe.kept false at 2");
    assert!(run.stderr.contains("declares no agent `eve`"), "{}", run.stderr);
}

#[test]
fn long_lists_of_facts_are_counted_as_they_come() {
    let project = Project::with_spec(
        "agent p[i in 0..2999]; message m; post m from p[0] to p[1];
         monitor none { observe G(all(i in 5..2999: !(p[i] received m))); }
         monitor some { observe F(any(i in 5..2999: p[i] received m)); }
         monitor every { observe F(all(i in 1..2999: p[i] received m)); }
         monitor half { observe F(count(i in 0..2999: p[i] received m) >= 1500); }",
    );
    let rows: String = (1..3000).map(|to| format!("send,p[0],p[{to}],m\n").repeat(2)).collect();
    project.write("log.csv", format!("event,from,to,message\n{rows}"));
    let run = project.run(&["monitor", "net.spec", "log.csv", "--json"]);
    assert_eq!(
        super::brief(&run),
        "every true at 5997, half true at 2999, none false at 9, some true at 9"
    );
    let config = project.run(&["compile", "net.spec", "--target", "monitor", "-o", "-"]).json();
    for monitor in config["monitors"].as_array().unwrap() {
        assert_eq!(monitor["observe"]["atoms"].as_array().unwrap().len(), 1);
    }
}
