//! Walks the tree of bodies, through its frames and replicas.

use forge_asset::additions::MassProperties;
use forge_asset::{Error, Locate, Result, decline, limits, require};
use forge_geometry::principal_axes;
use glam::{DAffine3, DMat3, DVec3};

use super::assets::Assets;
use super::attach::{Attachments, Socket};
use super::geoms;
use crate::Files;
use crate::mjcf::classes::{Classes, MAIN};
use crate::mjcf::compiler::Compiler;
use crate::robot::{Form, Geom, Joint, JointKind, Link, Weight};
use crate::xml::{Attributes, Tree};

const BODY_ATTRIBUTES: &str =
    "axisangle childclass euler fuse gravcomp mocap name pos quat simple sleep user xyaxes zaxis";
const FRAME_ATTRIBUTES: &str = "axisangle childclass class euler name pos quat xyaxes zaxis";
const REPLICATE_ATTRIBUTES: &str = "childclass count euler offset sep";

struct Walker<'a> {
    tree: &'a Tree,
    compiler: &'a Compiler,
    classes: &'a Classes,
    assets: Assets<'a>,
    attachments: &'a mut Attachments,
    links: Vec<Link>,
    /// Replicas multiply what is in them, so it is counted.
    visits: u64,
}

/// What an element inherits from those that hold it.
#[derive(Clone)]
struct Context<'a> {
    link: usize,
    /// In the link.
    frame: DAffine3,
    class: &'a str,
    /// What replicas add to names.
    suffix: String,
}

/// The world first. No geom is art yet.
pub fn read(
    tree: &Tree,
    compiler: &Compiler,
    classes: &Classes,
    attachments: &mut Attachments,
    files: &dyn Files,
) -> Result<Vec<Link>> {
    let assets = Assets::new(tree, compiler, classes, files);
    let element = tree.tagged(Tree::ROOT, "worldbody").next().unwrap_or_default();
    let world = Link {
        name: "world".into(),
        provenance: tree.provenance(element),
        element,
        ..Link::default()
    };
    let mut walker =
        Walker { tree, compiler, classes, assets, attachments, links: vec![world], visits: 0 };
    let context =
        Context { link: 0, frame: DAffine3::IDENTITY, class: MAIN, suffix: String::new() };
    for section in tree.tagged(Tree::ROOT, "worldbody") {
        walker.walk(section, &context)?;
    }
    let mut links = walker.links;
    for (index, link) in links.iter_mut().enumerate() {
        let is_from_geoms = match compiler.get("inertiafromgeom") {
            Some("true") => link.geoms.iter().any(|geom| geom.weight != Weight::None),
            Some("false") => false,
            _ => link.inertial.is_none(),
        };
        match is_from_geoms && index > 0 {
            true => link.inertial = None,
            false => link.geoms.iter_mut().for_each(|geom| geom.weight = Weight::None),
        }
    }
    links[1..].iter_mut().for_each(|link| bound_mass(link, compiler.least_mass));
    if let Some(total) = compiler.total_mass {
        scale_masses(&mut links[1..], total);
    }
    Ok(links)
}

/// Raises the mass and each principal moment to the least that the compiler allows.
fn bound_mass(link: &mut Link, [least_mass, least_moment]: [f64; 2]) {
    let nothing = MassProperties { mass: 0.0, centre: DVec3::ZERO, inertia: DMat3::ZERO };
    let bounded = (least_mass > 0.0 || least_moment > 0.0).then(|| link.mass().unwrap_or(nothing));
    let Some(MassProperties { mass, centre, inertia }) = bounded else { return };
    let (moments, axes) = principal_axes(inertia);
    if mass < least_mass || moments.min_element() < least_moment {
        let moments = DMat3::from_diagonal(moments.max(DVec3::splat(least_moment)));
        let inertia = axes * moments * axes.transpose();
        link.inertial = Some(MassProperties { mass: mass.max(least_mass), centre, inertia });
    }
}

/// So that the links together weigh `total` kg.
fn scale_masses(links: &mut [Link], total: f64) {
    let now: f64 = links.iter().filter_map(Link::mass).map(|it| it.mass).sum();
    let factor = if now > 0.0 { total / now } else { 1.0 };
    for link in links {
        if let Some(inertial) = link.inertial.as_mut().filter(|it| it.mass > 0.0) {
            *inertial = inertial.weighing(inertial.mass * factor);
        }
        for geom in &mut link.geoms {
            if let Weight::Mass(amount) | Weight::Density(amount) = &mut geom.weight {
                *amount *= factor;
            }
        }
    }
}

/// Each height field becomes a link of its own, since a cook never replaces one.
pub fn with_terrain_apart(mut links: Vec<Link>) -> Vec<Link> {
    for parent in 0..links.len() {
        let is_terrain = |geom: &mut Geom| matches!(geom.form, Form::Terrain(_));
        for geom in Vec::from_iter(links[parent].geoms.extract_if(.., is_terrain)) {
            links.push(Link {
                name: if geom.name.is_empty() { "height field".into() } else { geom.name.clone() },
                parent,
                world: links[parent].world * geom.place,
                element: geom.element,
                geoms: vec![Geom { is_art: true, place: DAffine3::IDENTITY, ..geom }],
                ..Link::default()
            });
        }
    }
    links
}

impl<'a> Walker<'a> {
    fn walk(&mut self, holder: usize, context: &Context<'a>) -> Result<()> {
        let tree = self.tree;
        for element in tree.children(holder) {
            for inner in self.visit(element, context).at(|| tree.place(element))? {
                self.walk(element, &inner)?;
            }
        }
        Ok(())
    }

    /// Returns a context for each copy of the element's children.
    fn visit(&mut self, element: usize, context: &Context<'a>) -> Result<Vec<Context<'a>>> {
        self.count(1)?;
        let tag = self.tree[element].tag.as_str();
        let own = &self.tree[element].attributes;
        let class = own.get("childclass").or(own.get("class")).unwrap_or(context.class);
        let context = Context { class, ..context.clone() };
        match tag {
            "body" => return Ok(vec![self.add_body(element, context)?]),
            "replicate" => return self.replicas(own, &context),
            "frame" => {
                own.require_known(tag, FRAME_ATTRIBUTES)?;
                let frame = context.frame * self.compiler.placement(own)?;
                return Ok(vec![Context { frame, ..context }]);
            }
            "geom" => {
                let settings = self.classes.resolve(tag, own, class)?;
                let geom = geoms::read(element, settings, self.compiler, &mut self.assets)?;
                let name = context.name(own).unwrap_or_default();
                let place = context.frame * geom.place;
                self.links[context.link].geoms.push(Geom {
                    name,
                    place,
                    class: class.into(),
                    ..geom
                });
            }
            "joint" | "freejoint" => {
                let joint = self.joint(tag, own, &context)?;
                self.links[context.link].joints.push(joint);
            }
            "inertial" => {
                self.links[context.link].inertial = Some(self.inertial(own)?.placed(context.frame));
            }
            "attach" => {
                let Context { link, frame, ref suffix, .. } = context;
                let before = self.links.len();
                self.attachments.graft(own, Socket { link, frame, suffix }, &mut self.links)?;
                self.count((self.links.len() - before) as u64)?;
            }
            "site" | "camera" | "light" | "plugin" => {}
            _ => decline!(
                "forge does not read <{tag}>; for <composite>, have MuJoCo write the model out with mj_saveLastXML"
            ),
        }
        Ok(Vec::new())
    }

    fn count(&mut self, more: u64) -> Result<()> {
        self.visits = self.visits.saturating_add(more);
        limits::ROBOT_ELEMENTS.check(self.visits)
    }

    fn add_body(&mut self, element: usize, context: Context<'a>) -> Result<Context<'a>> {
        let own = &self.tree[element].attributes;
        own.require_known("body", BODY_ATTRIBUTES)?;
        let link = self.links.len();
        self.links.push(Link {
            name: context.name(own).unwrap_or_else(|| format!("body {link}")),
            parent: context.link,
            world: self.links[context.link].world * context.frame * self.compiler.placement(own)?,
            is_mocap: own.get("mocap") == Some("true"),
            provenance: self.tree.provenance(element),
            element,
            ..Link::default()
        });
        Ok(Context { link, frame: DAffine3::IDENTITY, ..context })
    }

    /// Replica N is turned by N times `euler`, and the next lies `offset` from it in its own axes.
    fn replicas(&mut self, own: &Attributes, context: &Context<'a>) -> Result<Vec<Context<'a>>> {
        own.require_known("replicate", REPLICATE_ATTRIBUTES)?;
        own.required("count")?;
        let count = own.number("count")?.unwrap_or_default() as u64;
        self.count(count)?;
        let offset = own.vector("offset")?.unwrap_or_default();
        let euler = own.vector("euler")?.unwrap_or_default();
        let separator = own.get("sep").unwrap_or_default();
        let digits = count.to_string().len();
        let mut position = DVec3::ZERO;
        let replica = |number: u64| {
            let rotation = self.compiler.euler(euler * number as f64);
            let frame = context.frame * DAffine3::from_rotation_translation(rotation, position);
            position += rotation * offset;
            let suffix = format!("{separator}{number:0digits$}{}", context.suffix);
            Context { frame, suffix, ..context.clone() }
        };
        Ok((0..count).map(replica).collect())
    }

    fn joint(&self, tag: &str, own: &Attributes, context: &Context) -> Result<Joint> {
        require!(context.link > 0, "the world cannot have a joint");
        let name = context.name(own).unwrap_or_default();
        let settings = self.classes.resolve("joint", own, context.class)?;
        let (kind, unit) = match settings.get("type").unwrap_or("hinge") {
            _ if tag == "freejoint" => (JointKind::Free, 1.0),
            "free" => (JointKind::Free, 1.0),
            "slide" => (JointKind::Slide, 1.0),
            "hinge" => (JointKind::Hinge, self.compiler.angle_unit),
            "ball" => (JointKind::Ball, self.compiler.angle_unit),
            other => decline!("forge does not read a joint of `type=\"{other}\"`"),
        };
        let first = |name: &str| Ok::<_, Error>(settings.leading(name, [0.0])?[0]);
        let reference = first("ref")?;
        let is_limited =
            |[low, high]: &[f64; 2]| low < high && settings.get("limited") != Some("false");
        let range = settings.numbers("range")?.filter(is_limited);
        let axis = settings.vector("axis")?.unwrap_or(DVec3::Z).normalize_or(DVec3::Z);
        Ok(Joint {
            name,
            kind,
            position: context.frame.transform_point3(settings.vector("pos")?.unwrap_or_default()),
            axis: context.frame.transform_vector3(axis),
            range: range.map(|ends| ends.map(|end| (end - reference) * unit)),
            reference: reference * unit,
            damping: first("damping")?,
            friction: first("frictionloss")?,
            effort: settings.numbers::<2>("actuatorfrcrange")?.map(|[_, most]| most),
            mimic: None,
        })
    }

    fn inertial(&self, own: &Attributes) -> Result<MassProperties> {
        let inertia = match own.numbers("fullinertia")? {
            Some([xx, yy, zz, xy, xz, yz]) => {
                DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz])
            }
            None => DMat3::from_diagonal(own.vector("diaginertia")?.unwrap_or_default()),
        };
        let mass = own.number("mass")?.unwrap_or_default();
        Ok(MassProperties { mass, centre: DVec3::ZERO, inertia }
            .placed(self.compiler.placement(own)?))
    }
}

impl Context<'_> {
    fn name(&self, own: &Attributes) -> Option<String> {
        own.get("name").filter(|name| !name.is_empty()).map(|name| format!("{name}{}", self.suffix))
    }
}
