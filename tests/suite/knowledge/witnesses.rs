//! What a failed check shows.

use serde_json::{Value, json};

use super::{BUILTIN, from_fixture, smt_ways};
use crate::support::Project;

fn first_answers(project: &Project, options: &[&str]) -> Vec<Value> {
    let ways = [&[BUILTIN][..], &smt_ways()].concat();
    ways.iter().map(|way| project.answers(&[way, options].concat()).remove(0)).collect()
}

#[test]
fn missing_knowledge_shows_a_second_state() {
    for answer in first_answers(&from_fixture("dining"), &["--check", "alpha3"]) {
        let (actual, doubt) = (&answer["witness"], &answer["indistinguishable"][0]);
        assert_eq!((&doubt["agents"], &doubt["about"]), (&json!(["diner[0]"]), &json!("paid[1]")));
        assert_eq!([&actual["paid[1]"], &doubt["state"]["paid[1]"]], [true, false], "{answer}");
        for seen in ["x", "paid[0]", "coin[0]", "coin[1]"] {
            assert!(actual[seen].is_boolean() && actual[seen] == doubt["state"][seen], "{answer}");
        }
    }
}

#[test]
fn a_leak_names_who_knows_what() {
    for answer in first_answers(&from_fixture("boss"), &["--check", "gripe.inference"]) {
        assert_eq!(answer["known"], json!([{"agents": ["jim"], "about": "gripe"}]));
        assert_eq!(answer["witness"]["jim received hint"], true);
        assert_eq!(answer["witness"]["jim received gripe"], false);
    }
}

#[test]
fn values_are_spelt_as_in_the_spec() {
    let project = Project::with_spec(
        "type Place = {paris, rome}; var at: Place; var n: -9..9;
         program go { n := -n; }
         refute c: after go: !(at == rome & n == -4);",
    );
    for answer in first_answers(&project, &[]) {
        assert_eq!(answer["verdict"], "holds");
        assert_eq!(answer["witness"], json!({"at": "rome", "n": -4}));
        assert_eq!(answer["initial"], json!({"n": 4}));
    }
}

#[test]
fn a_side_condition_shows_its_place_and_the_run() {
    let project = Project::with_spec(
        "var a, b: 0..3;\nprogram p {\n  b := *;\n  a := a + b - 1 - a div 3;\n}\ninit a == 0;
         check c: after p: true;",
    );
    for answer in first_answers(&project, &[]) {
        assert_eq!(answer["reason"], "the assignment at net.spec:4 can leave its variable's range");
        assert_eq!(answer["witness"], json!({"a": 0, "b at net.spec:3": 0}));
    }
}
