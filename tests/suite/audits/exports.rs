//! Exports that are misnamed, renamed, copied, half written or cut within one time.

use super::workbook::workbook;
use super::{assert_says, findings, monitor, project, run};
use crate::support::{Project, Run, snapshot};

const EVE: &str = "prop view(user); monitor m { each view(?u): ?u != \"eve\"; }";
const TWICE: &str = "prop view(user); monitor m { each view(?u): count(view(?u) over 1d) <= 2; }";
const ERASURE: &str = "log { unique id; } prop request(user), erase(user); monitor e { each request(?u): F<=30d erase(?u); }";

fn night(project: &Project, files: &[(&str, &str)]) -> Run {
    files.iter().for_each(|(name, text)| project.write(&format!("logs/{name}"), text));
    run(project, "monitor net.spec logs --until end --state state --format csv")
}

fn whole(spec: &str, files: &[(&str, &str)]) -> Run {
    night(&project(spec, &[]), files)
}

fn csv(rows: &str) -> String {
    format!("time,event,user\n{}\n", rows.replace(' ', "\n"))
}

fn rename(project: &Project, from: &str, to: &str) {
    let [from, to] = [from, to].map(|name| project.path(&format!("logs/{name}")));
    std::fs::rename(from, to).unwrap();
}

#[test]
fn a_file_finds_its_block_or_is_a_doubt_until_it_does() {
    let spec = format!("log ehr for \"ehr*.csv\" {{ event = action; }} {EVE}");
    let [good, bad] =
        ["02,view,ann", "03,view,eve"].map(|it| format!("time,action,user\n2026-03-{it}\n"));
    for name in ["ehr2.csv.gz", "ehr2.csv.zst", "EHR2.CSV"] {
        assert_eq!(findings(&whole(&spec, &[("ehr1.csv", &good), (name, &bad)])), "eve violated");
    }
    let exact = format!("log packed for \"*.gz\" {{ event = action; }} {spec}");
    whole(&exact, &[("ehr1.csv", &good), ("ehr2.csv.gz", &bad)]).expect_exit(1);
    let project = project(&spec, &[]);
    let astray = night(&project, &[("ehr1.csv", &good), ("her2.csv", &bad)]).expect_exit(3);
    snapshot("diagnostic@audit_file_does_not_fit", &astray.stderr);
    rename(&project, "her2.csv", "ehr2.csv");
    assert_eq!(findings(&night(&project, &[])), "eve violated");
    rename(&project, "ehr1.csv", "ehr1.csv.1");
    night(&project, &[("ehr1.csv", &good.replace("-02", "-04"))]).expect_exit(0);
}

#[test]
fn a_renamed_column_is_a_doubt_every_night() {
    let table = |day, name| format!("time,{name},user\n2026-03-0{day},view,ann\n");
    let json = |day, name| {
        format!("{{\"time\":\"2026-03-0{day}\",\"{name}\":\"view\",\"user\":\"ann\"}}\n")
    };
    for block in ["log ehr for \"ehr*\"", "log"] {
        for file in [&table as &dyn Fn(u8, &'static str) -> String, &json] {
            let project = project(&format!("{block} {{ event = action; }} {EVE}"), &[]);
            night(&project, &[("ehr1", &file(1, "action"))]).expect_exit(0);
            for day in [2, 3] {
                let found = night(&project, &[(&format!("ehr{day}"), &file(day, "operation"))]);
                assert_says(&found, 3, &["W0561", "has no `action`"]);
            }
            assert_says(&monitor(&project, "logs"), 3, &["`logs/ehr2`, `logs/ehr3` have no"]);
            let either = "event = missing(action) ? operation : action;";
            project.write("net.spec", format!("{block} {{ {either} }} {EVE}"));
            monitor(&project, "logs").expect_exit(0);
        }
    }
}

#[test]
fn files_may_lack_what_other_systems_or_only_some_records_have() {
    let spec = format!("{EVE} prop root = role == \"root\"; monitor r {{ observe G !root; }}");
    let (views, roles) = (csv("2026-03-01,view,ann"), "time,user,role\n2026-03-02,bo,dev\n");
    let systems = project(&spec, &[("logs/a", &views), ("logs/b", roles)]);
    for more in ["", " --monitor m", " --monitor r"] {
        monitor(&systems, &format!("logs{more}")).expect_exit(0);
    }
    let project = project(&format!("log app for \"*\" {{}} {spec}"), &[]);
    let view = |time| format!("{{\"time\":{time},\"event\":\"view\",\"user\":\"ann\"}}\n");
    night(&project, &[("1", &(view(1) + "{\"time\":2,\"event\":\"grant\",\"role\":\"dev\"}\n"))])
        .expect_exit(0);
    night(&project, &[("2", &view(3))]).expect_exit(0);
}

#[test]
fn equal_bytes_in_two_blocks_are_two_files() {
    let spec = "log a for \"a*\" { event = \"export\"; } log b for \"b*\" { event = \"optout\"; }
        prop export(user), optout(user); monitor m { each export(?u): !O<=7d optout(?u); }";
    let [same, later] = ["time,user\n2026-03-03,ann\n", "time,user\n2026-03-04,ann\n"];
    assert_eq!(
        findings(&whole(spec, &[("a1", same), ("a2", later), ("b1", same)])),
        "ann violated"
    );
}

#[test]
fn an_export_that_is_empty_again_is_a_doubt_again() {
    let project = project(EVE, &[]);
    let full = csv("2026-03-03,view,bo");
    for (day, (other, exit)) in (1..).zip([("", 3), ("", 0), (&*full, 0), ("", 3), ("", 0)]) {
        let own = csv(&format!("2026-03-0{day},view,ann"));
        night(&project, &[("a", &own), ("b", other)]).expect_exit(exit);
    }
}

#[test]
fn a_tie_with_an_earlier_run_is_a_doubt_where_it_can_matter() {
    const SPEC: &str = "prop view(user), revoke(user); monitor m { each view(?u): !O revoke(?u); }";
    let first = csv("2026-03-01,revoke,zed 2026-03-01,view,ann");
    let second = |more: &str, name, text: &str| {
        let project = project(&format!("{more} {SPEC}"), &[]);
        night(&project, &[("b", &first)]).expect_exit(0);
        night(&project, &[("c", &csv("2026-03-01,view,cy"))]).expect_exit(0);
        night(&project, &[(name, text)])
    };
    let tied = csv("2026-03-01,revoke,ann 2026-03-02,view,bo");
    snapshot("diagnostic@audit_tie_between_runs", &second("", "a", &tied).expect_exit(3).stderr);
    second("log { order by time; }", "a", &tied).expect_exit(0);
    second("", "a", &tied.replace("ann", "di")).expect_exit(0);
    second("", "a", &csv("2026-03-02,revoke,ann")).expect_exit(0);
    second("", "b", &format!("{first}2026-03-01,revoke,ann\n")).expect_exit(0);
}

#[test]
fn an_array_that_is_written_anew_is_read_from_where_it_ended() {
    let view = |day| format!("{{\"time\":\"2026-03-0{day}\",\"event\":\"view\",\"user\":\"ann\"}}");
    for space in ["", "\n"] {
        let project = project(TWICE, &[]);
        for (days, exit) in [(&[1, 1][..], 0), (&[1, 1, 3], 0), (&[1, 1, 3, 3, 3], 1)] {
            let records = Vec::from_iter(days.iter().map(view)).join(&format!(",{space}"));
            let found = night(&project, &[("a", &format!("[{space}{records}{space}]{space}"))]);
            assert!(!found.expect_exit(exit).stderr.contains("warning"));
        }
    }
}

#[test]
fn a_copy_of_a_growing_file_adds_nothing() {
    let project = project(TWICE, &[]);
    let start = csv("2026-03-01T10:00:00Z,view,ann");
    night(&project, &[("a.csv", &start)]).expect_exit(0);
    let copy = format!("{start}2026-03-01T11:00:00Z,view,ann\n");
    let grown = format!("{copy}2026-03-01T12:00:00Z,view,bo\n");
    night(&project, &[("a.bak", &copy), ("a.csv", &grown)]).expect_exit(0);
    night(&project, &[("a.csv", &csv("2026-03-01T13:00:00Z,view,bo"))]).expect_exit(0);
    let third = night(&project, &[("b.csv", &csv("2026-03-01T14:00:00Z,view,ann"))]);
    assert_eq!(findings(&third), "ann violated");
}

#[test]
fn an_id_that_comes_again_with_other_fields_is_a_doubt() {
    let with = |row: &str| {
        let log = format!(
            "id,time,event,user,try\n1,2026-03-01,request,ann,1\n2,2026-03-02,erase,ann,1\n{row}\n"
        );
        whole(ERASURE, &[("a", &log)])
    };
    with("1,2026-03-05,request,ann,2").expect_exit(0);
    snapshot(
        "diagnostic@audit_id_reused",
        &with("1,2026-03-05,request,bo,1").expect_exit(3).stderr,
    );
    let project = project(ERASURE, &[]);
    night(
        &project,
        &[("a", "id,time,event,user\n1,2026-03-01,request,ann\n2,2026-03-02,erase,ann\n")],
    )
    .expect_exit(0);
    let next = "id,time,event,user\n1,2026-03-03,request,bo\n3,2026-03-04,erase,cy\n";
    assert_says(&night(&project, &[("b", next)]), 3, &["W0560"]);
}

#[test]
fn a_half_written_line_counts_once_it_is_whole() {
    let lines = r#"log { pattern "^(?<time>\\S+) (?<event>\\S+) (?<path>.*)$"; }
        prop get(path); monitor m { each get(?p): !contains(?p, "secret"); }"#;
    let rows =
        "id,time,user,event\n1,2026-03-01,bo,request\n2,2026-03-01,bo,erase\n3,2026-03-02,ann,re";
    for (spec, half, rest, key) in [
        (ERASURE, rows, "quest\n4,2026-05-01,cy,erase\n", "ann"),
        (lines, "2026-03-01 get /u/{id}", "/secret\n", "/u/{id}/secret"),
    ] {
        let project = project(spec, &[]);
        night(&project, &[("a", half)]).expect_exit(0);
        let found = night(&project, &[("a", &format!("{half}{rest}"))]);
        assert_eq!(findings(&found), format!("{key} violated"));
    }
}

#[test]
fn a_state_is_not_for_another_sheet() {
    let project = project(&format!("log {{ sheet \"Jan\"; }} {EVE}"), &[]);
    let sheets = [("Jan", "event|user\nview|ann", &[][..]), ("Feb", "event|user\nview|eve", &[])];
    project.write("logs/a.xlsx", workbook(&sheets));
    night(&project, &[]).expect_exit(0);
    project.write("net.spec", format!("log {{ sheet \"Feb\"; }} {EVE}"));
    assert_says(&night(&project, &[]), 2, &["E0551", "`sheet`"]);
}

#[test]
fn one_time_in_two_spellings_is_no_pass() {
    let rules = [
        "prop lock(at), edit(at); monitor m { each edit(?t): !O lock(?t); }",
        "prop lock, edit; monitor m per at { observe G (edit -> !O lock); }",
        "prop same = at == other; monitor m { observe G !same; }",
    ];
    for (one, other, code) in [
        ("2026-03-02T09:00:00Z", "2026-03-02 09:00:00+00:00", 3),
        ("2026-03-02T23:30:00-05:00", "2026-03-03 04:30", 3),
        ("2026-03-02", "2026-03-02 00:00:00.000", 3),
        ("2026-03-02T09:00:00Z", "2026-03-02T09:00:00+01:00", 0),
    ] {
        let log = format!("time,event,at,other\n1,lock,{one},{other}\n2,edit,{other},{one}\n");
        for rule in rules {
            let found = monitor(&project(rule, &[("log", &log)]), "log");
            assert_says(&found, code, if code == 3 { &["W0510"] } else { &[] });
        }
    }
    let slots = "time,event,at\n1,lock,2026-03-02 09:00-11:00\n2,edit,2026-03-02 08:00-12:00\n";
    monitor(&project(rules[0], &[("log", slots)]), "log").expect_exit(0);
}

#[test]
fn a_repeat_in_another_zone_is_dropped() {
    let spec = "log { unique id, time; } prop approve, pay;
        monitor m { each pay: count(approve over 1d) >= 2; }";
    let log = "time,event,id\n2026-03-02T10:00:00+01:00,approve,1\n2026-03-02T09:00:00Z,approve,1\n\
        2026-03-02T12:00:00Z,pay,2\n";
    monitor(&project(spec, &[("log", log)]), "log").expect_exit(1);
}

#[test]
fn a_column_of_midnights_is_one_of_dates() {
    let banned = |through: &str, rows: &str| {
        let spec = format!(
            "table ban(user) from \"t\" since a through {through}; prop view(user); monitor m {{ each view(?u): !ban(?u); }}"
        );
        let log = csv("2026-03-02T18:00:00Z,view,ann 2026-03-03T00:00:00Z,view,ann");
        monitor(&project(&spec, &[("t", &format!("user,a,b\n{rows}\n")), ("log", &log)]), "log")
    };
    for (through, rows) in [
        ("b", "ann,,2026-03-02 00:00:00\nbo,,2026-03-01\ncy,,\ndi,,9999-12-31 23:59:59"),
        ("b", "ann,2026-03-02 09:00,2026-03-02T00:00:00Z"),
        ("b", "ann,,2026-03-02T00:00:00+01:00"),
        ("parse_time(b, \"%d.%m.%Y %H:%M\", \"Europe/Berlin\")", "ann,,02.03.2026 00:00"),
    ] {
        assert_eq!(findings(&banned(through, rows)), "ann violated", "{rows}");
    }
    let other = "bo,,2026-03-01 09:30";
    banned("b", &format!("ann,,2026-03-02 00:00\n{other}")).expect_exit(0);
    let backwards = banned("b", &format!("ann,2026-03-02 09:00,2026-03-02 00:00\n{other}"));
    assert_says(&backwards, 2, &["ends before it starts", "t:2"]);
}
