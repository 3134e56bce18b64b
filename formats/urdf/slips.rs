//! Slips of the pen that PyBullet reads past, and that its own sample robots therefore have.

use crate::xml::Tree;

/// The attributes that hold numbers, and how many each takes.
const NUMBERS: [(&str, usize); 7] =
    [("xyz", 3), ("rpy", 3), ("scale", 3), ("size", 3), ("lower", 1), ("upper", 1), ("effort", 1)];

/// Writes each as it is meant, and returns a warning for those that may not be.
pub fn mend(tree: &mut Tree) -> Vec<String> {
    let mut warnings = Vec::new();
    for element in tree.subtree(Tree::ROOT) {
        if !matches!(&*tree[element].tag, "origin" | "axis" | "mesh" | "box" | "limit") {
            continue;
        }
        for (name, count) in NUMBERS {
            let Some(written) = tree[element].attributes.get(name) else { continue };
            let mut words =
                Vec::from_iter(default_of(written).split_whitespace().map(without_punctuation));
            if count == 3 && words.len() == 4 {
                let place = tree.place(element);
                warnings.push(format!("{place}: `{name}` has a fourth number, which is left out"));
                words.pop();
            }
            if !words.iter().copied().eq(written.split_whitespace()) {
                let mended = words.join(" ");
                tree[element].attributes.set(name, mended);
            }
        }
    }
    warnings
}

/// `$(optenv NAME 0 0 1)` is left over from xacro, and stands for its default unless ROS is there to say otherwise.
fn default_of(written: &str) -> &str {
    let inside = written.strip_prefix("$(optenv ").and_then(|it| it.strip_suffix(')'));
    inside.and_then(|it| it.split_once(' ')).map_or(written, |(_, default)| default)
}

/// As in `0.07,` and `-1.57.`. A comma between digits may be a decimal one, and stays an error.
fn without_punctuation(word: &str) -> &str {
    if word.parse::<f64>().is_ok() { word } else { word.trim_end_matches([',', '.']) }
}
