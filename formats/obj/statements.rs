//! What ufbx does not tell of an OBJ file's lines: all its libraries, and where a fault lies.

/// Each line's first word, and the rest.
pub fn statements(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().map(|line| {
        let line = line.trim();
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        (keyword, rest.trim_start())
    })
}

/// The first line, counted from 1, with a vertex that is not numbers or a face whose vertex does not
/// exist. Only for a file that has already failed.
pub fn faulty_line(text: &str) -> Option<usize> {
    let total = statements(text).filter(|&(keyword, _)| keyword == "v").count() as i64;
    let mut so_far = 0;
    let is_faulty = |(keyword, rest): (&str, &str)| {
        so_far += i64::from(keyword == "v");
        let is_continued = rest.ends_with('\\');
        let mut words = rest.split(['#', '\\']).next().unwrap_or_default().split_whitespace();
        let is_number = |word: &&str| word.parse().is_ok_and(f64::is_finite);
        let is_vertex = |word: &str| {
            let index = word.split('/').next().and_then(|index| index.parse::<i64>().ok());
            index.is_some_and(|index| index != 0 && (-so_far..=total).contains(&index))
        };
        match keyword {
            "v" | "vn" => !is_continued && words.take(3).filter(is_number).count() < 3,
            "vt" => !is_continued && words.take(2).filter(is_number).count() < 2,
            "f" => !words.all(is_vertex),
            _ => false,
        }
    };
    statements(text).position(is_faulty).map(|index| index + 1)
}
