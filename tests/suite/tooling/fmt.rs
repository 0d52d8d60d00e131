//! `socc fmt`.

use crate::support::{Project, Run, root, snapshot};

fn formatted(source: &str) -> String {
    let run = Run::of(&mut Project::empty().command(&["fmt", "-"]), source.as_bytes());
    assert_eq!(run.code, 0, "{source}\n{}", run.stderr);
    run.stdout
}

fn fixtures() -> Vec<String> {
    let paths =
        std::fs::read_dir(root().join("fixtures")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "spec")).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Replaces each run of spaces outside comments and quotes by what `gap` gives.
fn respaced(source: &str, mut gap: impl FnMut(&str) -> String) -> String {
    let (mut rest, mut result) = (source, String::new());
    while let Some(first) = rest.chars().next() {
        let spaces = rest.len() - rest.trim_start().len();
        let marks = [("//", "\n"), ("/*", "*/"), ("\"", "\""), ("`", "`")];
        let quoted = marks.iter().find_map(|(open, close)| {
            Some(open.len() + rest.strip_prefix(open)?.find(close)? + close.len())
        });
        let (piece, after) = rest.split_at(quoted.unwrap_or(spaces.max(first.len_utf8())));
        result += &if spaces > 0 { gap(piece) } else { piece.to_owned() };
        rest = after;
    }
    result
}

#[test]
fn the_layout_is_as_documented() {
    let source = "

const N=3 ;const p= 1 / 3;   // a third
type Place={ paris,rome };// where
/* a block
     comment */


agent diner[ i in 0 .. N - 1 ]{observes paid[ i ],coin[(i+1)%N];}
avatar bob @ sn1
{
}
rules for agents-{ alice }{

when received ?m from ?j&
!( ?m asks quiet ) {   // the rule
if ?m==gripe{chance p:send ?m to self@sn1;}
else{choose{0.1:believe !?m;0.2:M↑[content]?m;}}
if a {
b;
}
else { c; }
// last words

}}
program dine { x := c?-1:y ; x:=* ; announce K[ a ](x -> y) ; announce a_rather_long_name & another_rather_long_name ; }
check a: P >= 1 [F <= 4 bob . M↓[ ann ] gripe] ; check b: P=?[!a U<=2 (b)];
check c: after dine: all(i in 0..N where i>0:
(paid[i]
| x)
);
data slots{time,urgency}
";
    snapshot("fmt@untidy", &formatted(source));
}

#[test]
fn any_spacing_keeps_every_token_and_comment_and_settles_at_once() {
    let mut random = fastrand::Rng::with_seed(8);
    let gaps = [
        " ",
        " ",
        " ",
        " ",
        "   ",
        "\t",
        "\n",
        "\n\n\n  ",
        " /* é */ ",
        "\n/* a\n b */ ",
        " // ; } \n",
        "\n\n// {\n",
    ];
    let project = Project::empty();
    let mut sources = Vec::new();
    for fixture in fixtures() {
        for disorder in [0, 2, 10, 50, 100] {
            let gap = |old: &str| {
                if random.u8(..100) < disorder {
                    random.choice(gaps).unwrap().into()
                } else {
                    old.into()
                }
            };
            sources.push(respaced(&fixture, gap));
        }
        sources.push(respaced(&fixture, |_| " ".into()));
    }
    let names: Vec<_> = (0..sources.len()).map(|index| format!("{index}.spec")).collect();
    names.iter().zip(&sources).for_each(|(name, source)| project.write(name, source));
    let fmt = |options: &[&str]| {
        project.run(&[options, &names.iter().map(String::as_str).collect::<Vec<_>>()].concat())
    };
    fmt(&["fmt"]).expect_exit(0);
    for (name, source) in names.iter().zip(&sources) {
        let ink = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(ink(&project.read(name)), ink(source));
    }
    if let Some(name) = fmt(&["fmt", "--check"]).stdout.lines().next() {
        assert_eq!(project.read(name), formatted(&project.read(name)), "a second pass changes it");
    }
}

#[test]
fn a_scrambled_and_formatted_spec_gives_the_same_answers() {
    let mut random = fastrand::Rng::with_seed(9);
    for name in ["leak5_forgotten_sync", "beliefs", "muddy", "birthday"] {
        let source = std::fs::read_to_string(root().join(format!("fixtures/{name}.spec"))).unwrap();
        let scrambled =
            respaced(&source, |_| random.choice([" ", "\n", " // x\n", " /**/ "]).unwrap().into());
        let answers = |source: &str| {
            let answers = Project::with_spec(source).answers(&[]);
            assert!(answers.iter().all(|each| each["verdict"] != "unknown"), "{name}");
            answers
                .iter()
                .map(|each| ["name", "verdict", "exact"].map(|key| each[key].clone()))
                .collect::<Vec<_>>()
        };
        assert_eq!(answers(&formatted(&scrambled)), answers(&source));
    }
}

#[test]
fn check_lists_files_and_changes_none() {
    let project = Project::with_spec("agent  a;");
    project.write("tidy.spec", "agent a;\n");
    project.write("windows.spec", "agent a;\r\n");
    let run =
        project.run(&["fmt", "--check", "tidy.spec", "net.spec", "windows.spec"]).expect_exit(1);
    assert_eq!(
        (run.stdout.as_str(), project.read("net.spec").as_str()),
        ("net.spec\n", "agent  a;")
    );
    assert_eq!(
        project.run(&["fmt", "--json", "net.spec"]).expect_exit(0).json()["changed"][0],
        "net.spec"
    );
    assert_eq!(project.read("net.spec"), "agent a;\n");
}

#[test]
fn a_broken_file_is_left_alone_and_the_others_are_formatted() {
    let project = Project::with_spec("agent  a");
    project.write("other.spec", "agent  b;");
    let run = project.run(&["fmt", "net.spec", "absent.spec", "other.spec"]).expect_exit(2);
    assert!(
        run.stderr.contains("net.spec:1") && run.stderr.contains("absent.spec"),
        "{}",
        run.stderr
    );
    assert_eq!([project.read("net.spec"), project.read("other.spec")], ["agent  a", "agent b;\n"]);
}
