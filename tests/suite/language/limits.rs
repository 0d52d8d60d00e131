//! Extreme specs get an answer or a short refusal, within 2 GiB.

use std::process::Command;

use crate::support::{Project, Run};

fn check(source: &str) -> Run {
    let project = Project::with_spec(source);
    let mut capped = Command::new("sh");
    capped.args([
        "-c",
        "ulimit -v 2097152 2>/dev/null; exec \"$0\" check net.spec",
        env!("CARGO_BIN_EXE_socc"),
    ]);
    let run = Run::of(capped.current_dir(project.path("")), b"");
    assert!(run.stderr.len() < 3000, "{}", &run.stderr[..3000]);
    run
}

fn doubling(first: &str, next: impl Fn(usize) -> String) -> String {
    first.to_owned() + &String::from_iter((1..=80).map(next))
}

#[test]
fn what_passes_a_limit_is_refused() {
    let many = |text: &str| text.repeat(200_000);
    for source in [
        format!("check c: {}true{};", many("("), many(")")),
        format!("check c: {}true;", many("!")),
        format!("check c: {}1 == 1;", many("- ")),
        format!("check c: {} true;", many("true ? true : ")),
        format!("check c: {} true;", many("after p: ")),
        format!("check c: x{};", many(".y")),
        format!("agent a {{ when true {{ {} believe m; }} }}", many("chance 1: ")),
        format!("{} {{ }}", "if false { } else ".repeat(5000)),
        format!("var x: int; check c: x{} == 1;", " * x".repeat(5000)),
        format!("check c: a{};", "&a".repeat(1_000_000)),
        "agent a[i in 0..99999999999];".into(),
        "var x[100000][100000]: bool;".into(),
        "const p = 1e-999999999;".into(),
        doubling("const c0 = 3;", |n| format!("const c{n} = c{0} * c{0};", n - 1)),
        String::from_iter((0..5000).map(|n| format!("const c{n} = c{};", n + 1)))
            + "const c5000 = 1;",
    ] {
        let run = check(&source).expect_exit(2);
        assert!(run.stderr.contains("E0105"), "{}: {}", &source[..20], run.stderr);
    }
}

#[test]
fn shared_terms_cannot_blow_up_a_condition() {
    let nested = format!("{}a received m{}", "twice(".repeat(60), ")".repeat(60));
    let run = check(&format!(
        "agent a; message m; post m from a to a; def twice(x) = x & (x | a sent m); check c: P=? [ F {nested} ];"
    ));
    assert!(run.expect_exit(2).stderr.contains("E0301"));
}

#[test]
fn long_and_deep_specs_below_the_limits_are_answered() {
    for source in [
        format!("check c: 1{} == 300000;", " + 1".repeat(299_999)),
        format!("check c: {}true{};", "(".repeat(990), ")".repeat(990)),
        format!("check c: true{};", " -> true".repeat(50_000)),
        "agent a; message m; post m from a to a; check c: P>=1 [ F<=99999999999 a received m ];"
            .into(),
    ] {
        assert!(check(&source).expect_exit(0).stdout.contains("holds"));
    }
}
