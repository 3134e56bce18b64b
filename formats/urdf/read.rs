//! URDF to a [`Robot`], with every joint at zero.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::additions::MassProperties;
use forge_asset::physics::DENSITY;
use forge_asset::{Error, Locate, OrInvalid, Result, decline, reject, require};
use forge_geometry::Primitive;
use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

use super::{gltf_axes, paths, slips};
use crate::convert::Budget;
use crate::files::beside;
use crate::robot::inertia::MeshInertia;
use crate::robot::meshes::{self, GeomMesh};
use crate::robot::{Dialect, Form, Geom, Joint, JointKind, Link, Mimic, Robot, Weight, Y_TO_Z};
use crate::xml::{Attributes, Tree};
use crate::{Files, obj};

/// What a robot may have beside links, joints and materials.
const EXTRAS: [&str; 4] = ["transmission", "gazebo", "ros2_control", "sensor"];

/// In radians, metres or newtons. SDFormat's converters write 1e16 for a joint that has no limit.
const ENDLESS: f64 = 1e12;

struct UrdfReader<'a> {
    tree: &'a Tree,
    files: &'a dyn Files,
    /// By their file names and scales, as they are written, and whether they are taken apart into their objects.
    meshes: BTreeMap<([&'a str; 2], bool), Vec<Arc<GeomMesh>>>,
    budget: Budget,
}

pub fn describe(mut tree: Tree, files: &dyn Files) -> Result<Robot> {
    let warnings = slips::mend(&mut tree);
    refuse_xacro(&tree)?;
    let name = tree[Tree::ROOT].attributes.get("name").unwrap_or_default();
    let mut robot = Robot::new(name, Dialect::Urdf, Tree::default());
    let mut reader =
        UrdfReader { tree: &tree, files, meshes: BTreeMap::new(), budget: Budget::default() };
    let mut hierarchy = LinkElements::of(&tree)?;
    let mut pending = Vec::from_iter(hierarchy.roots.iter().rev().map(|&root| (root, 0, None)));
    while let Some((element, parent, joint)) = pending.pop() {
        let mut link = reader.link(element)?;
        link.parent = parent;
        if let Some(joint) = joint {
            link.world =
                robot.links[parent].world * origin(&tree, joint).at(|| tree.place(joint))?;
            link.joints = joints(&tree, joint).at(|| tree.place(joint))?;
        }
        let index = if joint.is_none() && link.name == "world" { 0 } else { robot.links.len() };
        let children = hierarchy.children.remove(&element).unwrap_or_default();
        pending
            .extend(children.into_iter().rev().map(|(child, joint)| (child, index, Some(joint))));
        if index == 0 { robot.links[0] = link } else { robot.links.push(link) }
    }
    if let Some(&link) = hierarchy.children.keys().next() {
        reject!("{}: the joints form a loop here, and URDF takes a tree", tree.place(link));
    }
    gltf_axes::turn_if_meant(&tree, &mut robot.links);
    let is_used = |tag: &&str| tree.child(Tree::ROOT, tag).is_some();
    robot.extras = EXTRAS.into_iter().filter(is_used).map(String::from).collect();
    (robot.tree, robot.warnings) = (tree, warnings);
    Ok(robot.finish())
}

fn refuse_xacro(tree: &Tree) -> Result<()> {
    let is_macro = |&element: &usize| {
        let is_expression = |(_, value): (&str, &str)| value.contains("${") || value.contains("$(");
        let is_read = matches!(
            &*tree[element].tag,
            "link" | "origin" | "mesh" | "box" | "cylinder" | "sphere"
        );
        tree[element].tag.starts_with("xacro:")
            || (is_read && tree[element].attributes.iter().any(is_expression))
    };
    if let Some(element) = tree.subtree(Tree::ROOT).into_iter().find(is_macro) {
        decline!(
            "{}: this is a xacro file; expand it first, as with `pip install xacro` and `xacro robot.urdf.xacro -o robot.urdf`",
            tree.place(element)
        );
    }
    Ok(())
}

/// All as elements.
struct LinkElements {
    roots: Vec<usize>,
    /// By link: each child, with the joint to it.
    children: BTreeMap<usize, Vec<(usize, usize)>>,
}

impl LinkElements {
    fn of(tree: &Tree) -> Result<Self> {
        let mut links = BTreeMap::new();
        for link in tree.tagged(Tree::ROOT, "link") {
            let name = tree[link].attributes.required("name").at(|| tree.place(link))?;
            require!(
                links.insert(name, link).is_none(),
                "{}: two links are named `{name}`",
                tree.place(link)
            );
        }
        require!(!links.is_empty(), "it has no <link>");
        let mut orphans = std::collections::BTreeSet::from_iter(links.values().copied());
        let mut children = BTreeMap::<usize, Vec<_>>::new();
        for joint in tree.tagged(Tree::ROOT, "joint") {
            let end = |tag: &str| {
                let name = tree
                    .child(joint, tag)
                    .and_then(|it| it.attributes.get("link"))
                    .unwrap_or_default();
                let link = links.get(name).copied();
                link.or_invalid(|| format!("the joint's <{tag}> is `{name}`, which is no link"))
                    .at(|| tree.place(joint))
            };
            let child = end("child")?;
            require!(
                orphans.remove(&child),
                "{}: the joint gives its child a second parent",
                tree.place(joint)
            );
            children.entry(end("parent")?).or_default().push((child, joint));
        }
        Ok(Self { roots: orphans.into_iter().collect(), children })
    }
}

impl<'a> UrdfReader<'a> {
    fn link(&mut self, element: usize) -> Result<Link> {
        let tree = self.tree;
        let inertial = tree.tagged(element, "inertial").next();
        let inertial = inertial.map(|it| mass(tree, it).at(|| tree.place(it))).transpose()?;
        let friction =
            tree.tagged(element, "contact").find_map(|it| tree.child(it, "lateral_friction"));
        let friction = friction.and_then(|it| it.attributes.number("value").ok()?);
        let mut geoms = Vec::new();
        for shape in
            tree.children(element).filter(|&it| matches!(&*tree[it].tag, "visual" | "collision"))
        {
            let is_collision = tree[shape].tag == "collision";
            // As MuJoCo does.
            let weighs = is_collision && inertial.is_none();
            let concave = tree[shape].attributes.get("concave");
            let is_concave =
                is_collision && concave.is_some_and(|it| !["no", "false"].contains(&it));
            let (forms, place) =
                self.forms(shape, is_collision && !is_concave).at(|| tree.place(shape))?;
            geoms.extend(forms.into_iter().map(|form| Geom {
                is_concave: is_concave && matches!(form, Form::Mesh(_)),
                name: tree[shape].attributes.get("name").unwrap_or_default().into(),
                is_art: !is_collision,
                is_collision,
                friction,
                colour: colour(tree, shape),
                weight: if weighs { Weight::Density(DENSITY) } else { Weight::None },
                ..Geom::new(form, place, shape)
            }));
        }
        Ok(Link {
            name: tree[element].attributes.required("name")?.into(),
            inertial,
            geoms,
            provenance: tree.provenance(element),
            element,
            ..Link::default()
        })
    }

    /// The shapes of a `<visual>` or a `<collision>`, and their place. PyBullet makes a hull `of_each_object` in an OBJ.
    fn forms(&mut self, element: usize, of_each_object: bool) -> Result<(Vec<Form>, DAffine3)> {
        let tree = self.tree;
        let geometry = tree.tagged(element, "geometry").flat_map(|it| tree.children(it));
        // Some exporters put these a level too deep, where urdfdom never looks.
        let geometry = geometry.filter(|&it| !matches!(&*tree[it].tag, "material" | "origin"));
        let [shape] = Vec::from_iter(geometry)[..] else {
            reject!("it needs a <geometry> with one shape")
        };
        let attributes = &tree[shape].attributes;
        let length = |name: &str| {
            let length = attributes.number(name)?.filter(|&it| it >= 0.0);
            length.or_invalid(|| format!("`{name}` is missing or negative"))
        };
        let mut place = origin(tree, element)?;
        let form = match tree[shape].tag.as_str() {
            "mesh" => {
                let meshes = self.meshes(attributes, of_each_object)?;
                return Ok((meshes.into_iter().map(Form::Mesh).collect(), place));
            }
            "plane" => {
                let normal =
                    attributes.vector("normal")?.unwrap_or(DVec3::Z).normalize_or(DVec3::Z);
                place *= DAffine3::from_quat(DQuat::from_rotation_arc(DVec3::Y, normal));
                Form::Plane
            }
            "sphere" => Form::Primitive(Primitive::Sphere { radius: length("radius")? }),
            "box" => {
                let size = attributes.vector("size")?.or_invalid(|| "`size` is missing")?;
                Form::Primitive(Primitive::Box { size: size.abs() })
            }
            round @ ("cylinder" | "capsule") => {
                let (height, radius_bottom, radius_top) =
                    (length("length")?, length("radius")?, length("radius")?);
                place *= DAffine3::from_mat3(Y_TO_Z);
                Form::Primitive(match round {
                    "capsule" => Primitive::Capsule { height, radius_bottom, radius_top },
                    _ => Primitive::Cylinder { height, radius_bottom, radius_top },
                })
            }
            other => decline!("forge does not read a geometry of <{other}>"),
        };
        Ok((vec![form], place))
    }

    fn meshes(&mut self, attributes: &'a Attributes, apart: bool) -> Result<Vec<Arc<GeomMesh>>> {
        let file = attributes.required("filename")?;
        let apart = apart && meshes::extension(file) == "obj";
        let key = ([file, attributes.get("scale").unwrap_or_default()], apart);
        if !self.meshes.contains_key(&key) {
            let scale = match attributes.list("scale")?[..] {
                [even] => DVec3::splat(even),
                _ => attributes.vector("scale")?.unwrap_or(DVec3::ONE),
            };
            let (path, bytes) = paths::find(file, self.files).at(|| file)?;
            let decoded = match apart {
                true => obj::objects(&bytes),
                false => {
                    meshes::decode(&meshes::extension(&path), &bytes, &beside(&path, self.files))
                        .map(|mesh| vec![mesh])
                }
            };
            let mut scaled = Vec::new();
            for mesh in decoded.at(|| file)? {
                self.budget.spend(size_of_val(&*mesh.vertices) + size_of_val(&*mesh.faces))?;
                let mesh = mesh.transformed(DAffine3::from_scale(scale));
                scaled.push(Arc::new(GeomMesh::new(mesh, MeshInertia::default(), None)));
            }
            self.meshes.insert(key, scaled);
        }
        Ok(self.meshes[&key].clone())
    }
}

/// Roll, pitch and yaw are about the fixed X, Y and Z. URDF 1.1 may give a quaternion instead.
fn origin(tree: &Tree, holder: usize) -> Result<DAffine3> {
    let Some(origin) = tree.child(holder, "origin") else { return Ok(DAffine3::IDENTITY) };
    let attributes = &origin.attributes;
    attributes.require_known("origin", "xyz rpy quat_xyzw")?;
    let rotation = match (attributes.numbers("rpy")?, attributes.numbers("quat_xyzw")?) {
        (Some(_), Some(_)) => reject!("<origin> has both `rpy` and `quat_xyzw`; remove one"),
        (None, Some(parts)) => DMat3::from_quat(DQuat::from_array(parts).normalize()),
        (angles, None) => {
            let [roll, pitch, yaw] = angles.unwrap_or_default();
            DMat3::from_euler(EulerRot::ZYX, yaw, pitch, roll)
        }
    };
    require!(rotation.is_finite(), "`quat_xyzw` is zero, which is no rotation");
    Ok(DAffine3::from_mat3_translation(rotation, attributes.vector("xyz")?.unwrap_or_default()))
}

/// An attribute of a joint's `<limit>`. Converters write a vast number where there is none, and that gives an endless one.
fn limit(tree: &Tree, joint: usize, name: &str) -> Result<Option<f64>> {
    let written = tree.child(joint, "limit").and_then(|it| it.attributes.get(name));
    match written.and_then(|it| it.trim().parse::<f64>().ok()) {
        Some(vast) if vast.abs() >= ENDLESS => Ok(Some(vast * f64::INFINITY)),
        _ => number(tree, joint, "limit", name),
    }
}

/// An attribute of a child of the element.
fn number(tree: &Tree, holder: usize, tag: &str, name: &str) -> Result<Option<f64>> {
    tree.child(holder, tag).map_or(Ok(None), |child| child.attributes.number(name))
}

fn mass(tree: &Tree, inertial: usize) -> Result<MassProperties> {
    let mut tensor = [0.0; 9];
    for (entry, name) in tensor.iter_mut().zip("ixx ixy ixz ixy iyy iyz ixz iyz izz".split(' ')) {
        *entry = number(tree, inertial, "inertia", name)?.unwrap_or_default();
    }
    let mass = number(tree, inertial, "mass", "value")?.unwrap_or_default();
    let inertia = DMat3::from_cols_array(&tensor);
    Ok(MassProperties { mass, centre: DVec3::ZERO, inertia }.placed(origin(tree, inertial)?))
}

/// Of its material, which may be declared at the top of the file.
fn colour(tree: &Tree, visual: usize) -> Option<[f64; 4]> {
    let own = tree.tagged(visual, "material").next()?;
    let is_namesake =
        |it: &usize| tree[*it].attributes.get("name") == tree[own].attributes.get("name");
    let mut materials =
        [own].into_iter().chain(tree.tagged(Tree::ROOT, "material").filter(is_namesake));
    materials.find_map(|material| tree.child(material, "color")?.attributes.numbers("rgba").ok()?)
}

/// None for a fixed joint, and three for a planar one.
fn joints(tree: &Tree, element: usize) -> Result<Vec<Joint>> {
    let attributes = &tree[element].attributes;
    let number = |tag: &str, name: &str| number(tree, element, tag, name);
    let or =
        |tag: &str, name: &str, default: f64| Ok::<_, Error>(number(tag, name)?.unwrap_or(default));
    let kind = attributes.required("type")?;
    if kind == "fixed" {
        return Ok(Vec::new());
    }
    let axis = tree.child(element, "axis").map_or(Ok(None), |it| it.attributes.vector("xyz"))?;
    let range = match [limit(tree, element, "lower")?, limit(tree, element, "upper")?] {
        [None, None] => None,
        ends => Some(ends.map(Option::unwrap_or_default)),
    };
    let is_limited = |[low, high]: &[f64; 2]| low <= high && (high - low).is_finite();
    let (multiplier, offset) = (or("mimic", "multiplier", 1.0)?, or("mimic", "offset", 0.0)?);
    let leader = tree.child(element, "mimic").and_then(|it| it.attributes.get("joint"));
    let joint = Joint {
        name: attributes.get("name").unwrap_or_default().into(),
        kind: JointKind::Hinge,
        position: DVec3::ZERO,
        axis: axis.unwrap_or(DVec3::X).normalize_or(DVec3::X),
        range: range.filter(is_limited).filter(|_| matches!(kind, "revolute" | "prismatic")),
        reference: 0.0,
        damping: or("dynamics", "damping", 0.0)?,
        friction: or("dynamics", "friction", 0.0)?,
        effort: limit(tree, element, "effort")?.filter(|&it| it > 0.0 && it.is_finite()),
        mimic: leader.map(|leader| Mimic { leader: leader.into(), multiplier, offset }),
    };
    Ok(match kind {
        "revolute" | "continuous" => vec![joint],
        "prismatic" => vec![Joint { kind: JointKind::Slide, ..joint }],
        "spherical" => vec![Joint { kind: JointKind::Ball, ..joint }],
        "floating" => vec![Joint { kind: JointKind::Free, ..joint }],
        "planar" => {
            let (x, y) = joint.axis.any_orthonormal_pair();
            let slide = |axis, end: &str| Joint {
                name: format!("{}_{end}", joint.name),
                kind: JointKind::Slide,
                axis,
                ..joint.clone()
            };
            vec![slide(x, "x"), slide(y, "y"), joint]
        }
        other => decline!("forge does not read a joint of `type=\"{other}\"`"),
    })
}
