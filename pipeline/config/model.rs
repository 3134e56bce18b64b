//! Resolves defaults, rules and overrides into the settings of one model and its nodes. Later rules beat
//! earlier ones, and overrides beat them all.

use std::collections::BTreeMap;
use std::path::PathBuf;

use forge_asset::physics::{BodyKind, Substance};
use forge_asset::{Asset, NodeName, Target, Tolerance, Walker};
use forge_audit::{Budgets, Finding, Waiver};
use forge_cook::{Asked, Clearance, Levers, Rules};
use forge_formats::UpAxis;
use forge_formats::robot::Dialect;
use forge_formats::{Assumptions, Standing};

use super::explain::explain;
use super::project::Project;
use super::rule::Rule;
use super::settings::OutputFormat;
use super::settings::{Role, Settings};
use crate::error::{Cause, Result};
use crate::inputs::Input;

/// The part of a project that bears on one model.
pub struct ModelSettings<'a> {
    rules: Vec<&'a Rule>,
    waivers: Vec<&'a Waiver>,
    overrides: &'a Settings,
    /// With the rules that name no nodes or materials.
    of_file: Settings,
}

impl<'a> ModelSettings<'a> {
    pub fn new(project: &'a Project, model: &Input, overrides: &'a Settings) -> Self {
        let paths = project.paths_of(model);
        let rules: Vec<&Rule> =
            project.rules.iter().filter(|rule| rule.covers_file(&paths)).collect();
        let waivers = project.waivers.iter().filter(|(file, _)| paths.contains(file));
        let of_file = layered(rules.iter().filter(|rule| rule.is_for_whole_files()), overrides);
        Self { rules, waivers: waivers.map(|(_, waiver)| waiver).collect(), overrides, of_file }
    }

    /// With `[defaults]` alone.
    pub fn of_defaults(project: &'a Project, overrides: &'a Settings) -> Self {
        let rules = Vec::from_iter(project.rules.first());
        Self { of_file: layered(rules.iter(), overrides), rules, waivers: Vec::new(), overrides }
    }

    /// For a model that belongs to no project.
    pub fn alone(settings: &'a Settings) -> Self {
        Self {
            rules: Vec::new(),
            waivers: Vec::new(),
            overrides: settings,
            of_file: settings.clone(),
        }
    }

    pub fn budgets(&self, node: &NodeName, material: Option<&str>) -> Budgets {
        let settings = self.of_part(node, material);
        let walker = walker(&settings);
        let mut by_check = settings.budgets;
        if self.overrides.tolerance.is_some() {
            by_check.retain(|check, _| {
                !check.follows_tolerance() || self.overrides.budgets.contains_key(check)
            });
        }
        Budgets {
            tolerance: settings.tolerance.map(|typed| typed.length),
            inside: settings.inside,
            by_check,
            is_exempt: settings.collider == Some(false) || settings.trigger == Some(true),
            is_collider: settings.role == Some(Role::Collider),
            walker,
            walker_of_file: None,
            robot_diagonal: None,
            ball: settings.ball.map(|ball| ball.0),
            speed: settings.speed.map(|speed| speed.0),
        }
    }

    pub fn ball(&self, node: &NodeName) -> Option<f64> {
        self.of_part(node, None).ball.map(|ball| ball.0)
    }

    pub fn may_overwrite(&self) -> bool {
        self.of_file.overwrite == Some(true)
    }

    /// With the rules that name no nodes or materials.
    pub fn of_whole_file(&self) -> &Settings {
        &self.of_file
    }

    pub fn has_bare_tolerance(&self) -> bool {
        let layers = self.rules.iter().map(|rule| &rule.settings).chain([self.overrides]);
        layers.filter_map(|layer| layer.tolerance).any(|typed| typed.is_bare)
    }

    /// `5` is five metres, which on a smaller model lets any collider pass, and was surely meant in millimetres.
    pub fn refuse_tolerance_beyond(&self, asset: &Asset) -> Result<()> {
        let size = asset.bounds().size().max_element();
        for piece in asset.first_instances().filter(|_| size > 0.0 && self.has_bare_tolerance()) {
            let settings = self.of_part(&asset.name_of(piece.node), asset.first_material(piece));
            let bare = settings.tolerance.filter(|typed| typed.is_bare);
            if let Some(number) = bare.map(|it| it.length.metres(0.0)).filter(|&it| it > size) {
                return Err(Cause::ToleranceBeyondModel { number, size }.into());
            }
        }
        Ok(())
    }

    pub fn assumptions(&self) -> Assumptions {
        let unit = self.of_file.unit.map(|unit| unit.0);
        // A mesh that does not say which way is up keeps its axes, which for a simulator of robots are Z up.
        let of_target = self.dialect(None).map_or(UpAxis::Y, |_| UpAxis::Z);
        Assumptions { unit, up: self.of_file.up.unwrap_or(of_target) }
    }

    pub fn target(&self) -> Target {
        // FBX has no extensions for physics. Unity's names hold every kind of shape, and Unreal reads the convex ones.
        let of_format =
            if self.format() == OutputFormat::Fbx { Target::Unity } else { Target::Gltf };
        self.of_file.target.unwrap_or(of_format)
    }

    pub fn format(&self) -> OutputFormat {
        self.of_file.format.unwrap_or_default()
    }

    pub fn is_colliders_only(&self) -> bool {
        self.of_file.colliders_only == Some(true)
    }

    /// Whether a cook writes the whole model as a GLB, or a robot in its own format.
    pub fn is_plain_copy(&self) -> bool {
        self.format() == OutputFormat::Glb && !self.is_colliders_only()
    }

    /// The format of a cooked robot: its `own`, unless there is a target. `None` for one that takes a plain model.
    pub fn dialect(&self, own: Option<Dialect>) -> Option<Dialect> {
        match self.of_file.target {
            _ if !self.is_plain_copy() => None,
            None => own,
            Some(Target::Mujoco) => Some(Dialect::Mjcf),
            Some(Target::Urdf) => Some(Dialect::Urdf),
            Some(Target::Gltf | Target::Godot | Target::Unreal | Target::Unity) => None,
        }
    }

    /// The path of the model's cooked copy under an output folder.
    pub fn output_name(&self, model: &Input) -> PathBuf {
        let extension = if self.format() == OutputFormat::Fbx { "fbx" } else { "glb" };
        match self.dialect(None) {
            _ if self.is_colliders_only() => model.collider_name(extension),
            _ if !self.is_plain_copy() => model.name.with_extension(extension),
            _ if model.standing() != Standing::Robot => model.cooked_name(),
            _ if self.of_file.target.is_none() => model.name.clone(),
            Some(Dialect::Mjcf) => model.name.with_extension("xml"),
            Some(Dialect::Urdf) => model.name.with_extension("urdf"),
            None => model.cooked_name(),
        }
    }

    /// As text: the settings that a cook of this part reads.
    pub fn terms_of_cook(&self, node: &NodeName, material: Option<&str>) -> String {
        let settings = self.of_part(node, material);
        Settings { speed: None, overwrite: None, budgets: BTreeMap::new(), ..settings }.text()
    }

    /// As text: all that decides whether a robot's link passes its audit.
    pub fn terms_of_audit(&self, link: &NodeName) -> String {
        let waivers = self.waivers.iter().map(|it| (&it.subject, it.check.name(), it.ceiling));
        let Budgets { tolerance, by_check, is_exempt, ball, speed, walker, .. } =
            self.budgets(link, None);
        // Receipts hold a hash of this text, so it keeps the form that it had in release 0.2.
        format!(
            "Budgets {{ tolerance: {tolerance:?}, by_check: {by_check:?}, is_exempt: {is_exempt}, ball: {ball:?}, \
             speed: {speed:?}, walker: {walker:?}, walker_of_file: None }} {:?}",
            Vec::from_iter(waivers)
        )
    }

    /// forge.toml's `target` says what a cook is for, so it does not count for a source, or for an avatar's springs.
    pub fn engine_to_audit(&self, asset: &Asset) -> Option<Target> {
        if asset.is_cooked() && asset.avatar.is_none() {
            self.of_file.target
        } else {
            self.overrides.target
        }
    }

    pub fn apply_waivers(&self, findings: &mut Vec<Finding>) {
        self.waivers.iter().for_each(|waiver| waiver.apply(findings));
    }

    /// Whether some rule has decided what becomes of the material.
    pub fn names_material(&self, label: &str) -> bool {
        self.rules.iter().any(|rule| rule.names_material(label))
    }

    /// The settings that are in force, each with where it comes from.
    pub fn explain(&self, node: &NodeName, material: Option<&str>) -> String {
        explain(
            self.rules.iter().copied().filter(|rule| rule.covers(node, material)),
            self.overrides,
        )
    }

    fn of_part(&self, node: &NodeName, material: Option<&str>) -> Settings {
        layered(self.rules.iter().filter(|rule| rule.covers(node, material)), self.overrides)
    }
}

impl Rules for ModelSettings<'_> {
    fn asked(&self, node: &NodeName, material: Option<&str>) -> Option<Asked> {
        let settings = self.of_part(node, material);
        settings.collider.unwrap_or(true).then(|| Asked {
            shape: settings.shape.unwrap_or_default(),
            tolerance: Tolerance(settings.tolerance.map(|typed| typed.length)),
            inside: settings.inside,
            clearance: Clearance {
                ball: settings.ball.map(|ball| ball.0),
                walker: walker(&settings),
            },
            stairs: settings.stairs.unwrap_or_default(),
            is_trigger: settings.trigger.unwrap_or(false),
            merge: settings.merge.unwrap_or(false),
            body: settings.body.unwrap_or(if self.target() == Target::Urdf {
                BodyKind::Dynamic
            } else {
                BodyKind::Static
            }),
            max_hulls: settings.max_hulls,
            hulls: settings.hulls,
            spheres: settings.spheres,
            is_own_body: settings.own_body.unwrap_or(false),
            triangles: settings.triangles.map(|count| count.0),
            hull_vertices: settings.hull_vertices.map(|count| count.0),
            encloses: settings.enclose.unwrap_or(false),
            replaces: settings.replace.unwrap_or(false),
            colliders: settings.colliders,
            levers: settings.vary.as_deref().map(Levers::of).unwrap_or_default(),
        })
    }

    fn is_collider(&self, node: &NodeName) -> bool {
        self.of_part(node, None).role == Some(Role::Collider)
    }

    fn substance(&self, node: &NodeName, material: Option<&str>) -> Substance {
        let settings = self.of_part(node, material);
        Substance {
            friction: settings.friction.map(|it| it.0),
            restitution: settings.restitution.map(|it| it.0),
            density: settings.density.map(|it| it.0),
            mass: settings.mass.map(|it| it.0),
            layers: settings.layer.map(|it| it.0).unwrap_or_default(),
            collides_with: settings.collides_with.map(|it| it.0),
            passes_through: Vec::new(),
            is_trigger: settings.trigger.unwrap_or(false),
        }
    }
}

fn walker(settings: &Settings) -> Option<Walker> {
    let capsule = settings.walker?;
    let step = settings.step_height.map(|step| step.0.min(capsule.height));
    Some(Walker::new(capsule.radius, capsule.height, step, settings.max_slope.map(|it| it.0)))
}

fn layered<'a>(rules: impl Iterator<Item = &'a &'a Rule>, overrides: &Settings) -> Settings {
    let mut settings = Settings::default();
    rules.for_each(|rule| settings.overlay(&rule.settings));
    settings.overlay(overrides);
    settings
}
