//! Runs the manual's commands, and follows its links.
//!
//! Each page starts in a folder that holds `demo/assets`. In an `sh` block a line is a command. In a `console`
//! block a command follows `$ `, and the lines under it are all that it prints. A command succeeds unless it
//! ends in `# exits with N`. A `toml` block that starts with `# forge.toml` is written as that file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{FORGE, Run, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const RUN: [&str; 4] = ["forge", "cp", "mkdir", "cd"];
/// These build forge or need an engine, and `make test-engines` and `make test-python` cover them.
const NOT_RUN: [&str; 7] = ["make", "cargo", "export", "pip", "godot", "python", "FORGE_"];

struct Block<'a> {
    language: &'a str,
    text: &'a str,
}

struct Reader {
    sandbox: Sandbox,
    folder: PathBuf,
    commands_run: usize,
    faults: Vec<String>,
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.chain([Path::new(ROOT).join("README.md")]).collect()
}

fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    page.split("```").skip(1).step_by(2).map(|fenced| {
        let (language, text) = fenced.split_once('\n').unwrap();
        Block { language, text }
    })
}

impl Reader {
    fn follow(page: &str) -> Self {
        let sandbox = Sandbox::new();
        for (name, bytes) in forge_fixtures::samples() {
            sandbox.write(&format!("demo/assets/{name}"), bytes);
        }
        let mut reader =
            Self { folder: sandbox.path(""), sandbox, commands_run: 0, faults: vec![] };
        for Block { language, text } in blocks(page) {
            match language {
                "sh" => text.lines().for_each(|command| reader.run(command, None)),
                "console" => {
                    for step in format!("\n{text}").split("\n$ ").skip(1) {
                        let (command, output) = step.split_once('\n').unwrap_or((step, ""));
                        reader.run(command, Some(output));
                    }
                }
                "toml" if text.starts_with("# forge.toml") => {
                    fs::write(reader.folder.join("forge.toml"), text).unwrap();
                }
                _ => {}
            }
        }
        reader
    }

    fn run(&mut self, command: &str, output: Option<&str>) {
        if NOT_RUN.iter().any(|it| command.starts_with(it)) || command.contains("--ray") {
            return;
        }
        let words: Vec<&str> = command.split_whitespace().collect();
        assert!(RUN.contains(&words[0]), "say whether the test is to run `{command}`");
        if words[0] == "cd" {
            return self.folder.push(words[1]);
        }
        let script = format!("forge() {{ \"$FORGE\" \"$@\"; }}; exec 1>&2; {command}");
        let mut shell = self.sandbox.command("sh");
        shell.args(["-c", &script]).env("FORGE", FORGE).current_dir(&self.folder);
        let Run { status, stderr: printed, .. } = shell.output().unwrap().into();
        let expected = command.split_once("# exits with ").map_or(0, |it| it.1.parse().unwrap());
        if status != expected || output.is_some_and(|it| it.trim_end() != printed.trim_end()) {
            self.faults.push(format!("$ {command}\n{printed}[status {status}]"));
        }
        self.commands_run += 1;
    }
}

#[test]
fn each_command_does_what_the_manual_says() {
    let mut commands_run = 0;
    let mut faults = Vec::new();
    for page in pages() {
        let reader = Reader::follow(&fs::read_to_string(&page).unwrap());
        commands_run += reader.commands_run;
        faults.extend(reader.faults.iter().map(|it| format!("{}:\n{it}", page.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(commands_run > 40);
}

#[test]
fn a_wrong_status_or_output_is_caught() {
    let page = "```sh\nforge audit absent.glb\n```\n```console\n$ forge --version\nforge 0.0\n```";
    assert_eq!(Reader::follow(page).faults.len(), 2);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        kept.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            if !(link.starts_with("https:")
                || target.exists() && (heading.is_empty() || has_heading()))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
