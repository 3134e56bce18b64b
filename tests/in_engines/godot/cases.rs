//! What is cooked, and what is done to it in Godot.

use forge_fixtures::{Scene, characters, engines, levels};
use glam::dvec3;
use serde::Serialize;

/// The side of a rider, and the diameter of a ball, in metres.
pub const VISITOR_SIZE: f64 = 0.2;

#[derive(Serialize)]
pub struct Case {
    #[serde(skip)]
    pub name: &'static str,
    #[serde(skip)]
    pub source: Scene,
    #[serde(skip)]
    pub flags: &'static str,
    /// The text of forge.toml.
    #[serde(skip)]
    pub rules: &'static str,
    has_floor: bool,
    /// It hangs under a `CharacterBody3D` that stands on the floor.
    is_carried: bool,
    /// Where the sole of a character starts, which then walks along +X.
    walker: Option<[f64; 3]>,
    visitors: Vec<Visitor>,
    /// The x and z of rays that come down when all has ended.
    soundings: Vec<[f64; 2]>,
}

/// With a velocity it is a weightless ball, and without one a box that falls.
#[derive(Serialize)]
struct Visitor {
    at: [f64; 3],
    size: f64,
    velocity: Option<[f64; 3]>,
}

pub fn cases() -> Vec<Case> {
    let cube = || engines::cube_named("Crate");
    let dynamic = |name, source| case(name, source).flags("--body dynamic").dropped();
    let for_godot = |name, source| case(name, source).flags("--target godot");
    let hallway = |name, flags| case(name, levels::hallway()).flags(flags).walked([0.5, 0.01, 0.0]);
    let pond = Case { rules: "[defaults]\ntrigger = true", ..case("pond", cube()) };
    vec![
        hallway("hallway", "--walker 0.3x1.7 --stairs ramp --tolerance 10cm"),
        hallway("hallway_convex", "--walker 0.3x1.7 --stairs ramp --tolerance 10cm --shape convex"),
        hallway("hallway_merged", "--walker 0.3x1.7 --stairs ramp --merge"),
        hallway("hallway_steps", "--walker 0.3x1.7"),
        pond.shot(0.0, 2.0),
        Case { is_carried: true, ..case("hitboxes", characters::walker()).flags("--shape bones") },
        Case {
            is_carried: true,
            ..case("godot_hitboxes", characters::walker()).flags("--shape bones --target godot")
        },
        dynamic("authored_hull", engines::crate_with_hull()),
        case("crate", cube()).sounded(&[[0.0, 0.0]]),
        case("skinned", engines::skinned_cube()).sounded(&[[0.0, 0.0]]),
        case("morphed", engines::morphed_cube()),
        case("can", engines::can()).flags("--shape primitive"),
        case("pill", engines::pill()).flags("--shape primitive"),
        case("column", engines::cube_named("Stone_Col_01")).sounded(&[[0.0, 0.0]]),
        case("rigid_by_name", engines::cube_named("Crate-rigid")).dropped(),
        dynamic("dynamic_crate", cube()),
        dynamic("nested", engines::nested_meshes()),
        dynamic("siblings", engines::sibling_meshes()),
        dynamic("centimetres", engines::centimetres()),
        dynamic("uneven", engines::scaled_ramp(dvec3(0.5, 0.75, 2.0))),
        dynamic("mirrored", engines::scaled_ramp(dvec3(-1.0, 1.0, 1.0))),
        case("plank", engines::tilted_plank()).flags("--body dynamic"),
        case("double_sided", engines::double_sided_dish()).shot(0.0, 1.0).shot(0.0, -1.0),
        case("doubled", engines::doubled_dish()).shot(0.0, 1.0).shot(0.0, -1.0),
        case("mirrored_dishes", engines::mirrored_dishes()).shot(0.0, 1.0).shot(4.0, 1.0),
        case("kinematic", cube()).flags("--body kinematic").sounded(&[[0.0, 0.0]]),
        // The first ray is where the art ends, and the second where it was only at the start.
        case("door", engines::door()).ridden(0.6, 2.0).sounded(&[[0.0, -0.8], [0.8, 0.0]]),
        case("lift", engines::lift()).ridden(0.0, 0.0).sounded(&[[0.0, 0.0]]),
        case("carried", engines::carried_platform())
            .ridden(0.0, 0.0)
            .sounded(&[[2.8, 0.0], [0.0, 0.0]]),
        case("turning_lift", engines::turning_lift()).sounded(&[[0.0, 0.8], [0.8, 0.0]]),
        case("lift_on_carriage", engines::lift_on_carriage()).sounded(&[[2.8, 0.0], [0.0, 0.0]]),
        for_godot("suffixed", cube()).sounded(&[[0.0, 0.0]]),
        for_godot("quantized", engines::quantized_cube()).sounded(&[[0.0, 0.0]]),
        for_godot("instanced", engines::instanced_cubes()).sounded(&[
            [0.0, 0.0],
            [2.0, 0.0],
            [4.0, 0.0],
            [1.0, 0.0],
        ]),
        case("suffixed_dynamic", engines::nested_meshes())
            .flags("--target godot --body dynamic")
            .dropped(),
    ]
}

fn case(name: &'static str, source: Scene) -> Case {
    Case {
        name,
        source,
        flags: "",
        rules: "",
        has_floor: false,
        is_carried: false,
        walker: None,
        visitors: vec![],
        soundings: vec![],
    }
}

impl Case {
    /// Only the editor's importer reads the suffixes that this target writes.
    pub fn needs_editor(&self) -> bool {
        self.flags.contains("--target godot")
    }

    fn flags(self, flags: &'static str) -> Self {
        Self { flags, ..self }
    }

    fn dropped(self) -> Self {
        Self { has_floor: true, ..self }
    }

    fn walked(self, from: [f64; 3]) -> Self {
        Self { walker: Some(from), ..self }
    }

    fn sounded(self, places: &[[f64; 2]]) -> Self {
        Self { soundings: places.to_vec(), ..self }
    }

    /// Adds a ball that flies straight to y = 0, and would be there in a second.
    fn shot(mut self, x: f64, from_height: f64) -> Self {
        let velocity = Some([0.0, -from_height, 0.0]);
        self.visitors.push(Visitor { at: [x, from_height, 0.0], size: VISITOR_SIZE, velocity });
        self
    }

    /// Adds a box that stands on a surface at this height.
    fn ridden(mut self, x: f64, height: f64) -> Self {
        let at = [x, height + VISITOR_SIZE / 2.0, 0.0];
        self.visitors.push(Visitor { at, size: VISITOR_SIZE, velocity: None });
        self
    }
}
