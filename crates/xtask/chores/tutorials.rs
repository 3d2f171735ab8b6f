//! Follows a tutorial of the manual, in an empty folder.
//!
//! | a fenced block of | is |
//! |---|---|
//! | any language, with `file=NAME` after it | saved, and if it is a workflow, checked by `actionlint` |
//! | `sh` | run, and must succeed |
//! | `console` | a command that must fail, and lines that it must print |

use crate::shell::{Result, Shell, root};

pub fn follow(name: &str, shell: &Shell) -> Result {
    let page = std::fs::read_to_string(root().join("docs").join(name).with_extension("md"))?;
    let page = page.replace("URL", &format!("file://{}", root().display()));
    for block in page.split("```").skip(1).step_by(2) {
        let (head, text) = block.split_once('\n').ok_or("a block has no end")?;
        match (head, head.split_once(" file=")) {
            (_, Some((_, file))) => save(shell, file, text)?,
            ("sh", _) => shell.run(text)?,
            ("console", _) => expect_failure(shell, text)?,
            _ => return Err(format!("a block of '{head}' would not be tried").into()),
        }
    }
    Ok(())
}

fn save(shell: &Shell, file: &str, text: &str) -> Result {
    let path = shell.folder().join(file);
    std::fs::create_dir_all(path.parent().expect("it is in the folder"))?;
    std::fs::write(&path, text)?;
    if file.starts_with(".github/") { shell.clone().with("FILE", path).run(r#"actionlint "$FILE""#) } else { Ok(()) }
}

fn expect_failure(shell: &Shell, text: &str) -> Result {
    let (command, lines) =
        text.strip_prefix("$ ").and_then(|rest| rest.split_once('\n')).ok_or("expected a command")?;
    let printed = shell.read(&format!("! {command} 2>&1"))?;
    let missing = lines.lines().map(str::trim).find(|&line| line != "..." && !printed.contains(line));
    missing.map_or(Ok(()), |line| Err(format!("{printed}\n{command} did not print: {line}").into()))
}
