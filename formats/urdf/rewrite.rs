//! Writes a URDF again, with new collision shapes for some links and all else as it was.

use std::sync::Mutex;

use forge_asset::additions::MassProperties;
use forge_asset::{Locate, Result};
use glam::{DMat3, DVec3};

use super::paths;
use super::write::{add_inertial, add_shape, keep_paths_in_mujoco};
use crate::robot::bundle::Bundle;
use crate::robot::meshes::extension;
use crate::robot::part::{Paint, Part};
use crate::robot::{Dialect, Link, Refit, Robot, Written};
use crate::xml::Tree;
use crate::{Assumptions, Files, collada, gltf, obj, ply};

pub fn rewrite(
    robot: &Robot,
    refits: &[Refit],
    mut bundle: Bundle,
    files: &dyn Files,
) -> Result<Written> {
    let mut tree = robot.tree.clone();
    for refit in refits {
        robot.links[refit.link].solids().for_each(|geom| tree.detach(geom.element));
    }
    gather_files(&mut tree, &mut bundle, files)?;
    keep_masses(&mut tree, robot, refits, &mut bundle);
    for refit in refits {
        add_parts(&mut tree, &robot.links[refit.link], refit, &mut bundle);
    }
    keep_paths_in_mujoco(&mut tree);
    Ok(bundle.finish(tree.to_bytes()))
}

/// MuJoCo weighs a link that has no `<inertial>` by its collision shapes, PyBullet takes it for 1 kg, and ROS for nothing. No file can
/// keep all three, so one is written only into a file that its author made for MuJoCo.
fn keep_masses(tree: &mut Tree, robot: &Robot, refits: &[Refit], bundle: &mut Bundle) {
    let links = refits.iter().filter(|it| !it.parts.is_empty()).map(|it| &robot.links[it.link]);
    let unweighed = Vec::from_iter(links.filter(|it| it.inertial.is_none() && it.weld != 0));
    let is_cooked = robot.links.iter().any(|link| link.provenance.is_some());
    if tree.child(Tree::ROOT, "mujoco").is_none() || is_cooked {
        let names = Vec::from_iter(unweighed.iter().map(|link| link.name.as_str())).join(", ");
        let warning = format!(
            "no <inertial> is given for {names}, which MuJoCo alone will weigh by the new shapes; add one, or cook with --target mujoco"
        );
        return bundle.warnings.extend((!names.is_empty()).then_some(warning));
    }
    for link in unweighed {
        let nothing = MassProperties { mass: 0.0, centre: DVec3::ZERO, inertia: DMat3::ZERO };
        let mass = link.mass().or(link.joints.is_empty().then_some(nothing));
        mass.into_iter().for_each(|mass| add_inertial(tree, link.element, mass));
    }
}

fn add_parts(tree: &mut Tree, link: &Link, refit: &Refit, bundle: &mut Bundle) {
    let label = format!("a part of {}", link.name);
    let mut names =
        Vec::from_iter(link.solids().map(|geom| geom.name.as_str()).filter(|it| !it.is_empty()));
    names.dedup();
    for part in &refit.parts {
        let Some(shape) =
            Part::of_shape(&label, (&part.0, part.1), Dialect::Urdf, &mut bundle.warnings)
        else {
            continue;
        };
        let collision =
            add_shape(tree, link.element, "collision", &shape, &Paint::default(), bundle);
        let Some(template) = link.template_of(part) else { continue };
        if let Some(unused) = names.iter().position(|name| *name == template.name) {
            tree[collision].attributes.set("name", names.remove(unused));
        }
        let is_setting = |child: &usize| !matches!(&*tree[*child].tag, "origin" | "geometry");
        for setting in Vec::from_iter(tree.children(template.element).filter(is_setting)) {
            tree.copy(setting, collision);
        }
    }
    tree.set_provenance(link.element, &refit.provenance);
}

/// Copies every mesh and texture, and names it from the model's own folder.
fn gather_files(tree: &mut Tree, bundle: &mut Bundle, files: &dyn Files) -> Result<()> {
    for element in tree.subtree(Tree::ROOT) {
        let written = tree[element].attributes.get("filename").map(String::from);
        let Some(written) = written.filter(|_| matches!(&*tree[element].tag, "mesh" | "texture"))
        else {
            continue;
        };
        let found = paths::find(&written, files);
        if let Ok((path, bytes)) = &found {
            side_files(path, bytes, files)
                .into_iter()
                .for_each(|(path, bytes)| _ = bundle.copy(&path, bytes));
        }
        let copy = bundle.copy_found(&written, found).at(|| tree.place(element))?;
        copy.into_iter().for_each(|path| tree[element].attributes.set("filename", path));
    }
    Ok(())
}

/// The materials and textures of a mesh: those that its reader asks for, and gets.
fn side_files(path: &str, bytes: &[u8], files: &dyn Files) -> Vec<(String, Vec<u8>)> {
    let read = match extension(path).as_str() {
        "obj" => obj::read,
        "dae" => collada::read,
        "ply" => ply::read,
        "gltf" | "glb" => |bytes: &[u8], files: &dyn Files, assumptions: &Assumptions| {
            gltf::read(bytes, files, assumptions).inspect(|it| it.ask_for_images(files))
        },
        _ => return Vec::new(),
    };
    let folder = path.rfind('/').map_or("", |end| &path[..=end]);
    let found = Mutex::new(Vec::new());
    let recorder = |name: &str| {
        let path = format!("{folder}{name}");
        let bytes = files.read(&path)?;
        found.lock().expect("no reader panics").push((path, bytes.clone()));
        Ok(bytes)
    };
    // The mesh has been read once already, so what fails now is no part of its shape.
    let _ = read(bytes, &recorder, &Assumptions::default());
    found.into_inner().expect("no reader panics")
}
