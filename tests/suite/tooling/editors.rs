//! The editor files, completions and man pages.

use crate::support::{Project, root};

fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

#[test]
fn the_textmate_grammar_knows_every_keyword() {
    let highlighting: serde_json::Value =
        serde_json::from_str(&read("editors/vscode/syntaxes/socc.tmLanguage.json")).unwrap();
    let patterns = highlighting["patterns"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|pattern| pattern["match"].as_str());
    let words: Vec<_> =
        patterns.flat_map(|pattern| pattern.split(|c: char| !c.is_alphabetic())).collect();
    let grammar = read("src/syntax/grammar.pest");
    let keywords = grammar.lines().filter_map(|line| line.strip_prefix("kw_")?.split(' ').next());
    let keywords: Vec<_> = keywords.filter(|keyword| keyword.len() > 1).collect();
    assert!(keywords.contains(&"avatar"));
    for keyword in keywords {
        assert!(words.contains(&keyword), "`{keyword}` is not highlighted");
    }
}

#[test]
fn the_extension_names_files_that_exist() {
    let package: serde_json::Value =
        serde_json::from_str(&read("editors/vscode/package.json")).unwrap();
    for pointer in
        ["/main", "/contributes/languages/0/configuration", "/contributes/grammars/0/path"]
    {
        let file = package.pointer(pointer).unwrap().as_str().unwrap();
        assert!(root().join("editors/vscode").join(file).is_file(), "{file}");
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = Project::empty().run_bare(&["completions", shell]).expect_exit(0).stdout;
        assert!(script.contains("negotiate") && script.contains("deny-warnings"), "{shell}");
    }
}

#[test]
fn every_command_has_a_man_page() {
    let project = Project::empty();
    let listing = project.run(&["man", "-o", "man1"]).expect_exit(0).stdout;
    assert!(listing.contains("socc-verdict.1"));
    assert!(project.read("man1/socc.1").contains(".SH EXAMPLES"));
    assert_eq!(project.run(&["man", "fmt"]).stdout, project.read("man1/socc-fmt.1"));
    assert!(project.run(&["man", "chek"]).expect_exit(2).stderr.contains("did you mean `check`"));
}
