//! Colliders that are marked by their names: Godot's suffixes and Unreal's prefixes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Mesh,
    Hull,
    /// Unreal makes a hull of each connected part.
    HullPerIsland,
    Sphere,
}

#[derive(Debug, PartialEq)]
pub struct NamedCollider<'a> {
    pub form: Form,
    /// Whether the mesh is art as well.
    pub is_visible: bool,
    /// The names that the art it stands for may have, likeliest first.
    pub art_names: Vec<&'a str>,
}

impl<'a> NamedCollider<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        Self::unreal(name).or_else(|| Self::godot(name))
    }

    fn unreal(name: &'a str) -> Option<Self> {
        let (prefix, rest) = name.split_at_checked(4)?;
        let form = match prefix.to_ascii_uppercase().as_str() {
            "UCX_" => Form::HullPerIsland,
            "UBX_" | "UCP_" => Form::Hull,
            "USP_" => Form::Sphere,
            _ => return None,
        };
        let shorter = |name: &&'a str| {
            let (stem, number) = name.rsplit_once(['_', '.'])?;
            number.bytes().all(|byte| byte.is_ascii_digit()).then_some(stem)
        };
        let mut art_names: Vec<&str> = std::iter::successors(Some(rest), shorter).collect();
        // `UCX_Wall_01` is the first hull of `Wall` before it is the only hull of `Wall_01`.
        if art_names.len() > 1 {
            art_names.swap(0, 1);
        }
        Some(Self { form, is_visible: false, art_names })
    }

    /// As Godot's scene importer does, ignores case and the number that marks a duplicate.
    fn godot(name: &'a str) -> Option<Self> {
        let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || "._ ".contains(c));
        let (stem, suffix) = bare.rsplit_once(['-', '_', '$'])?;
        let (form, is_visible) = match suffix.to_ascii_lowercase().as_str() {
            "col" => (Form::Mesh, true),
            "convcol" => (Form::Hull, true),
            "colonly" => (Form::Mesh, false),
            "convcolonly" => (Form::Hull, false),
            _ => return None,
        };
        Some(Self { form, is_visible, art_names: vec![stem] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_the_form_and_the_art() {
        let read =
            |name| NamedCollider::parse(name).map(|n| (n.form, n.is_visible, n.art_names[0]));
        assert_eq!(read("Wall-ColOnly.001"), Some((Form::Mesh, false, "Wall")));
        assert_eq!(read("Wall-convcol"), Some((Form::Hull, true, "Wall")));
        assert_eq!(read("UCX_Wall_02_01"), Some((Form::HullPerIsland, false, "Wall_02")));
        assert_eq!(read("support-color"), None);
        assert_eq!(read("椅子の脚"), None);
    }
}
