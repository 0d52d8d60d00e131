//! A snapshot for each error and warning of the front end, networks and the command line.

use crate::support::{Project, snapshot_diagnostics};

const NETWORK: &str = "network sn;\nagent bob, alice;\navatar bob@sn { followers alice; }\nmessage gripe;\n\
    post gripe from bob to bob@sn;\ncheck leak: P=? [ F alice received gripe ];\n";
const PURPOSE: &str = "agent alice, bob, eve;\ndata slots { time, urgency }\n\
    purpose meeting {\n  collect slots.time;\n  use storage, sharing;\n  retain 7d;\n}\n";

/// The name is the code that the source must draw, and perhaps a word to tell cases apart.
fn expect(name: &str, source: &str, args: &[&str]) {
    let run = snapshot_diagnostics(name, source, args);
    assert!(run.stderr.contains(&name[..5]), "{name}: {}", run.stderr);
    assert!(name.starts_with('W') || run.code == 2, "{name}");
    assert!(run.stderr.contains("help: "), "{name} shows no way forward");
}

fn expect_all(prelude: &str, cases: &[(&str, &str)]) {
    for (name, source) in cases {
        expect(name, &format!("{prelude}{source}"), &["compile", "net.spec", "--target", "dot"]);
    }
}

#[test]
fn syntax_errors() {
    expect_all(
        "",
        &[
            ("E0101_semicolon", "agent bob // the poster\nmessage gripe;"),
            ("E0101_keyword", "agnet bob;\npost gripe form bob to alice;"),
            (
                "E0101_several",
                "const a = ;\nrules for bob {\n  when received ?m { send ?m alice; }\n  when received ?m { choose { 0.5 believe ?m; } }\n}\ncheck c: a and b;",
            ),
            ("E0101_assignment", "program p { x = 1; }"),
            ("E0101_digit", "agent 2pac;"),
            ("E0101_probability", "check c: P [ F a received m ];"),
            ("E0102_bracket", "agent bob {\n  when (received ?m { }\n}"),
            ("E0102_end", "agent bob {\n  relay;\n"),
            ("E0102_quote", "include \"common.spec;\n/* "),
            ("E0103", "agent F;"),
            ("E0104_prefix", "monitor m { observe F a & b; }"),
            ("E0104_until", "monitor m { observe a & b U c; }"),
            ("E0104_chain", "check c: 0 < x < 3;"),
            ("E0105", "const tiny = 1e-999999999;"),
        ],
    );
}

#[test]
fn name_and_type_errors() {
    expect_all(
        NETWORK,
        &[
            ("E0106", "post gripes from bobb to bob@sn;\ncheck c: P=? [ F alcie received gripe ];"),
            (
                "E0106_macro",
                "def sees = x received gripe;\ncheck c: P=? [ F any(x in agents: sees) ];",
            ),
            ("E0107", "message bob;\nfor i in 0..1 { check again: P=? [ F bob received gripe ]; }"),
            (
                "E0108",
                "var x: 0..3;\ncheck c: x & true;\ncheck d: bob == gripe;\npost gripe from 7 to bob;",
            ),
            ("E0108_variable", "rules for alice { when received ?m { send gripe to ?m; } }"),
            ("E0109_statement", "send gripe to alice;\nagent eve { observe gripe; }"),
            (
                "E0109_operator",
                "check c: F alice received gripe;\ncheck d: P=? [ F K[alice] gripe ];\ncheck e: P>0 [ F P=? [ F bob received gripe ] ];",
            ),
            ("E0109_rule", "rules for alice { when bob received gripe { believe gripe; } }"),
            (
                "E0110",
                "const a = b + 1;\nconst b = a;\ndef f(x) = f(x);\ninit f(true);\nprogram p { q; }\nprogram q { p; }",
            ),
            (
                "E0110_set",
                "for a in content(bob@sn) { agent eve; avatar bob@sn { followers eve; } }",
            ),
            (
                "E0111",
                "var paid[3]: bool;\nagent diner[3];\ncheck c: paid[3];\ncheck d: K[diner[5]] true;",
            ),
            ("E0112", "const n = 0;\nconst share = 1 / n;"),
            ("E0113", "message at(agent, agent);\npost at(bob) from bob to alice;"),
            (
                "E0114",
                "rules for alice {\n  when received ?m { chance 5: believe ?m; }\n  when received ?m { choose { 0.7: believe ?m; 0.4: believe !?m; } }\n}",
            ),
            (
                "E0115",
                "service s { content s; }\navatar bob@sn { followers alice chance 0.5; followers alice chance 0.25; }",
            ),
            ("E0116", "rules for alice { when received ?m { send ?m to self@sn; } }"),
            ("E0117", "rules for alice { when !received ?m { believe ?m; } }"),
            (
                "E0118",
                "message calm, both = gripe & !calm;\nrules for alice { believes calm; believes both; }",
            ),
            (
                "E0120",
                "prop pay;\nmonitor a per car { observe pay; }\nmonitor b { aggregate a; }\nmonitor c { }",
            ),
            (
                "E0121",
                "monitor a { aggregate b; }\nmonitor b { aggregate c; }\nmonitor c { aggregate a; }",
            ),
            ("W0101", "var paid[2]: bool;\ncheck c: paid[0] -> paid[2];"),
            ("W0104", "rules for agents - bob - alice { when received ?m { believe ?m; } }"),
            ("W0105", "avatar bob@sn { followers alice chance 0.1; }"),
            ("W0201", "secret gripe within alice;"),
        ],
    );
}

#[test]
fn network_errors_and_warnings() {
    expect_all(
        NETWORK,
        &[
            (
                "E0301",
                "agent crowd[200];\nrules for alice { when ?a in crowd & ?b in crowd & ?c in crowd & ?d in crowd { believe gripe; } }",
            ),
            (
                "E0302",
                "rules for alice { when 3000000000 * count(a in agents: received gripe from a) > 1 { believe gripe; } }",
            ),
            (
                "E0303",
                "message big(0..9), small(0..1);\npost big(5) from bob to alice;\nrules for alice { when received big(?n) { believe small(?n); } }",
            ),
            ("W0301", "rules for bob { when received gripe { believe gripe; } }"),
            ("W0302", "message rumour;"),
            ("W0303", "agent eve;"),
            ("W0304", "post gripe from alice to bob@sn;"),
        ],
    );
    let prism = ["compile", "net.spec", "--target", "prism"];
    let chain = "agent p[300];\nmessage m;\npost m from p[0] to p[1];\n\
        for i in 1..298 { rules for p[i] { when received m { send m to p[i + 1]; } } }\n";
    expect("E0304", &format!("{chain}check c: P=? [ G(F<=200 p[299] received m) ];"), &prism);
    expect(
        "W0305",
        &format!("{NETWORK}check c: expected 0 - count(a in agents: a received gripe);"),
        &prism,
    );
    expect(
        "W0306",
        &format!("{NETWORK}const rate = 0.5;"),
        &[&prism[..], &["--param", "rate"]].concat(),
    );
    expect(
        "E0119",
        &format!("{NETWORK}const p = 0.5;\nif p > 0.1 {{ agent eve; }}"),
        &[&prism[..], &["--param", "p"]].concat(),
    );
}

#[test]
fn policy_errors() {
    expect_all(
        PURPOSE,
        &[
            (
                "E0201",
                "policy plan: bob asks alice for meeting {\n  collect slots;\n  use shareing;\n  disclose eve;\n  retain 8d;\n}",
            ),
            ("E0106_field", "policy plan: bob asks alice for meeting { collect slots.tmie; }"),
            (
                "W0202",
                "policy plan: bob asks alice for meeting { retain 1d; needs { retain 2d; } }",
            ),
        ],
    );
}

#[test]
fn command_line_errors() {
    let source = format!("const share = 0.5;\n{NETWORK}");
    expect("E0701", &source, &["compile", "net.spec", "--target", "dot", "--hoa"]);
    expect("E0702_check", &source, &["check", "net.spec", "--check", "laek"]);
    expect("E0702_constant", &source, &["check", "net.spec", "-D", "shore=1"]);
    expect("E0108_define", &source, &["check", "net.spec", "-D", "share=true"]);
    expect("E0703", &source, &["compile", "net.spec", "--target", "smt"]);
    expect("E0704", &source, &["compile", "net.spec", "--target", "dot", "-o", "net.spec"]);
    expect("E0705", &format!("{source}agent eve;"), &["check", "net.spec", "--deny-warnings"]);
}

#[test]
fn warnings_about_imported_names() {
    let source = "const p = 0.5;\nnetwork a from \"a.txt\";\nnetwork b from \"b.txt\";";
    let project = Project::with_spec(source);
    project.write("a.txt", "1 2\n2 p\n");
    project.write("b.txt", "2 3\n");
    let run = project.run(&["compile", "net.spec", "--target", "dot"]).expect_exit(0);
    crate::support::snapshot("diagnostic@W0102_W0103", &format!("{source}\n\n{}", run.stderr));
}

#[test]
fn json_diagnostics_have_their_place() {
    let run = Project::with_spec("agent bob;\ncheck c: K[bbo] true;")
        .run(&["check", "net.spec", "--json"])
        .expect_exit(2);
    let error: serde_json::Value = serde_json::from_str(&run.stderr).unwrap();
    assert_eq!(
        (&error["code"], &error["places"][0]["line"], &error["places"][0]["column"]),
        (&"E0106".into(), &2.into(), &12.into())
    );
    assert_eq!(run.stdout, "");
}

#[test]
fn a_spec_cut_short_or_missing_a_word_never_shows_the_grammar() {
    let source = std::fs::read_to_string(crate::support::fixture("boss.spec")).unwrap();
    let words: Vec<_> =
        source[source.find("const").unwrap()..].split_inclusive([' ', '\n']).collect();
    for index in (0..words.len()).filter(|&index| !words[index].trim().is_empty()) {
        for text in
            [words[..index].concat(), [&words[..index], &words[index + 1..]].concat().concat()]
        {
            let run = Project::with_spec(&text).run(&["compile", "net.spec", "--target", "dot"]);
            assert!(run.code == 0 || run.stderr.contains("help: "), "{text}\n{}", run.stderr);
            assert!(
                !["kw_", "EOI", "open_", "close_"].iter().any(|rule| run.stderr.contains(rule)),
                "{}",
                run.stderr
            );
        }
    }
}

#[test]
fn the_column_is_right_on_a_long_line() {
    let run = Project::with_spec(&format!("agent a;{}check x: nope;", " ".repeat(700)))
        .run(&["check", "net.spec"]);
    assert!(run.stderr.contains("net.spec:1:718"), "{}", run.stderr);
}
