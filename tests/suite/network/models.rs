//! The size of reduced models, names in them, and open parameters.

use super::storm;
use crate::support::{Project, answer_text, tools};

/// A cascade from person 0; a link says who follows whom, as (followee, follower).
fn cascade(links: &[(usize, usize)], options: &str, check: &str) -> Project {
    let project = Project::with_spec(&format!(
        "network n from \"links.txt\" {options}; message m; post m from `0` to `0`@n;
        rules for agents - `0` {{ when received ?m {{ chance 0.5: send ?m to self@n; }} }}
        check c: {check};"
    ));
    let mut rows: Vec<_> =
        links.iter().map(|(followee, follower)| format!("{follower} {followee}\n")).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    project.write("links.txt", rows.concat());
    project
}

fn layers(width: usize) -> Vec<(usize, usize)> {
    let layer = |person: usize| person.div_ceil(width);
    let pairs = (0..200).flat_map(|from| (1..200).map(move |to| (from, to)));
    pairs.filter(|&(from, to)| layer(to) == layer(from) + 1).collect()
}

#[test]
fn reduced_models_of_200_people_stay_small() {
    if !tools::have("storm") {
        return;
    }
    let chain: Vec<_> = (1..200).map(|person| (person - 1, person)).collect();
    let tree: Vec<_> = (1..200).map(|person| ((person - 1) / 2, person)).collect();
    let funnel: Vec<_> = (100..200)
        .map(|leaf| (0, leaf))
        .chain((2..200).map(|person| (person, person / 2)))
        .collect();
    let (last, any_leaf) = (
        "P=? [ F `199` received m ]",
        "P=? [ F any(a in content(`0`@n) + `150` + `199` - `1` - `2`: a received m) ]",
    );
    let projects = [
        cascade(&chain, "", last),
        cascade(&chain, "undirected", last),
        cascade(&tree, "undirected", any_leaf),
        cascade(&tree, "", "expected count(a in agents: a received m)"),
        cascade(&funnel, "", "P=? [ F `1` received m ]"),
        cascade(&layers(4), "", last),
        cascade(&layers(10), "", last),
    ];
    let stems: Vec<_> =
        projects.iter().map(|project| storm::compiled(project, Some("c"))).collect();
    for (index, (reply, project)) in storm::ask(&stems).into_iter().zip(&projects).enumerate() {
        // The funnel has to remember a sibling at each level.
        assert!(
            reply.states <= if index == 4 { 2000 } else { 1500 },
            "network {index} has {} states",
            reply.states
        );
        assert_eq!(reply.values[0], answer_text(&project.answers(&["--engine", "exact"])[0]));
    }
}

#[test]
fn circuits_and_rounds_agree_on_larger_graphs() {
    let mut stems = Vec::new();
    for seed in crate::support::seeds(24) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let links: Vec<_> =
            (1..9).flat_map(|to| [(rng.usize(..to), to), (rng.usize(..9), to)]).collect();
        let checks = [
            "P=? [ F `8` received m ]",
            "P=? [ F count(a in agents: a received m) >= 6 ]",
            "expected count(a in agents: a received m)",
        ];
        let project = cascade(
            &links,
            ["", "undirected", "", "chance 0.5"][seed as usize % 4],
            checks[seed as usize % 3],
        );
        let value = answer_text(&project.answers(&["--engine", "exact"])[0]);
        assert_eq!(
            value,
            answer_text(&project.answers(&["--engine", "exact", "--literal"])[0]),
            "seed {seed}"
        );
        stems.push((storm::compiled(&project, Some("c")), value, project));
    }
    if tools::have("storm") {
        let replies = storm::ask(&Vec::from_iter(stems.iter().map(|(stem, ..)| stem.clone())));
        replies
            .iter()
            .zip(&stems)
            .for_each(|(reply, (_, value, _))| assert_eq!(reply.values[0], *value));
    }
}

#[test]
fn any_name_works() {
    let names = [
        "module",
        "endmodule",
        "init",
        "deadlock",
        "min",
        "`P`",
        "`F`",
        "ma",
        "turn",
        "goal",
        "step",
        "`1st`",
        "`a b`",
        "a_b",
        "`a-b`",
        "a_b_2",
        "`é`",
        "e",
        "`É`",
        "`\"`",
        "`*/ //`",
        "日本",
        "`a\\`",
    ];
    let mut source = format!(
        "agent {};\nmessage label;\npost label from module to endmodule;\n",
        names.join(", ")
    );
    for pair in names[1..].windows(2) {
        source += &format!(
            "rules for {} {{ when received ?m {{ chance 0.5: send ?m to {}; }} }}\n",
            pair[0], pair[1]
        );
    }
    names[1..]
        .iter()
        .for_each(|name| source += &format!("check {name}: P=? [ F {name} received label ];\n"));
    let project = Project::with_spec(&source);
    let expected: Vec<_> = (0..names.len() - 1)
        .map(|hops| if hops == 0 { "1".into() } else { format!("1/{}", 1u32 << hops) })
        .collect();
    assert_eq!(Vec::from_iter(project.answers(&[]).iter().map(answer_text)), expected);
    if tools::have("storm") {
        let replies =
            storm::ask(&[storm::compiled(&project, None), storm::compiled(&project, Some("日本"))]);
        assert_eq!((&replies[0].values, &replies[1].values[0]), (&expected, &expected[20]));
    }
}

#[test]
fn an_open_parameter_keeps_the_branches_that_its_default_would_remove() {
    if !tools::have("storm") {
        return;
    }
    for default in ["0", "1"] {
        let project = Project::with_spec(&format!(
            "const p = {default}; const q = (1 - p) / 2; agent a, b, c, d; message m; post m from a to b;
            rules for b {{ when received m {{ choose {{ p: send m to c; q: send m to d; }} }} }}
            rules for c {{ when received m {{ chance p * p: send m to d; }} }}
            check leak: P=? [ F d received m ];"
        ));
        for options in [&[][..], &["--check", "leak"]] {
            project
                .run(
                    &[&["compile", "net.spec", "--target", "prism", "--param", "p"], options]
                        .concat(),
                )
                .expect_exit(0);
            let model = project.read("net.prism");
            assert!(model.contains("const double p;"));
            project.write("net.prism", model.replace("const double p;", "const double p = 0.5;"));
            assert_eq!(storm::ask(&[project.path("net").display().to_string()])[0].values, ["3/8"]);
        }
    }
}

#[test]
fn arithmetic_on_facts_means_the_same_to_storm() {
    let project = Project::with_spec(
        "agent a, p[3]; message m; service s { context a; content p; relay chance 1/3; } post m from a to s;
        def n = count(x in p: x received m);
        check square: expected n * n;
        check half: expected (n - 3) div 2 + 2;
        check rest: expected (n - 2) % 3 + n div -2 + 1;
        check unaware: expected count(x in p: !x received m);
        check all: P=? [ F n == 3 ];
        check few: P=? [ G n < 1.5 ];",
    );
    let expected = ["5/3", "20/27", "53/27", "2", "1/27", "20/27"];
    assert_eq!(Vec::from_iter(project.answers(&[]).iter().map(answer_text)), expected);
    if tools::have("storm") {
        assert_eq!(storm::ask(&[storm::compiled(&project, None)])[0].values, expected);
    }
}
