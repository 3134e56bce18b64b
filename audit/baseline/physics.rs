//! What a record holds of all that changes collision and is no shape: bodies, materials, filters, triggers and joints.

use forge_asset::avatar::Avatar;
use forge_asset::joint::{DriveKind, DriveMode, Joint};
use forge_asset::physics::{Body, Combine};
use forge_asset::{Asset, Collider};
use forge_formats::robot::{Geom, JointKind, Link, Robot};
use glam::{DAffine3, DVec3};

use super::record::{Record, Value};

pub(super) const SECTION: &str = "physics";

/// The rows of one subject.
struct Rows<'a> {
    record: &'a mut Record,
    subject: &'a str,
}

impl Rows<'_> {
    fn add(&mut self, quantity: &str, value: Value) {
        self.record.push(SECTION, self.subject, quantity, value);
    }

    fn word(&mut self, quantity: &str, word: &str) {
        self.add(quantity, Value::Word(word.into()));
    }

    /// As JSON, in which a name cannot hold a tab or a line end.
    fn names(&mut self, quantity: &str, names: impl Into<serde_json::Value>) {
        self.word(quantity, &names.into().to_string());
    }

    /// No numbers make no row.
    fn numbers(&mut self, quantity: &str, numbers: impl IntoIterator<Item = f64>) {
        let numbers = Vec::from_iter(numbers);
        if !numbers.is_empty() {
            self.add(quantity, Value::Numbers(numbers));
        }
    }

    fn point(&mut self, quantity: &str, point: DVec3) {
        self.add(quantity, Value::Lengths(point.to_array().into()));
    }

    fn frame(&mut self, name: &str, frame: DAffine3) {
        self.point(&format!("{name} position"), frame.translation);
        self.add(&format!("{name} axes"), Value::Lengths(frame.matrix3.to_cols_array().into()));
    }
}

impl Record {
    fn rows<'a>(&'a mut self, subject: &'a str) -> Rows<'a> {
        Rows { record: self, subject }
    }

    pub fn add_physics(&mut self, asset: &Asset) {
        asset.bodies.iter().for_each(|body| self.add_body(asset, body));
        for collider in asset.colliders.iter().chain(&asset.triggers) {
            self.add_contact(asset, collider);
        }
        for trigger in &asset.authored_triggers {
            self.add_contact(asset, trigger);
            self.add_shape(SECTION, trigger);
        }
        asset.joints.iter().for_each(|joint| self.add_joint(asset, joint));
        asset.avatar.iter().for_each(|avatar| self.add_springs(asset, avatar));
    }

    fn add_body(&mut self, asset: &Asset, body: &Body) {
        let label = asset.label(body.node);
        let mut rows = self.rows(&label);
        rows.word("body", body.kind.name());
        rows.numbers("mass", body.mass);
        body.centre_of_mass.into_iter().for_each(|centre| rows.point("centre of mass", centre));
        rows.numbers("inertia", body.inertia.iter().flat_map(|it| it.tensor().to_cols_array()));
        rows.numbers("gravity factor", Some(body.gravity_factor).filter(|&factor| factor != 1.0));
        for (quantity, velocity) in
            [("velocity", body.linear_velocity), ("spin", body.angular_velocity)]
        {
            rows.numbers(
                quantity,
                velocity.to_array().into_iter().filter(|_| velocity != DVec3::ZERO),
            );
        }
    }

    fn add_contact(&mut self, asset: &Asset, collider: &Collider) {
        let mut rows = self.rows(&collider.label);
        rows.word("acts as", if collider.is_trigger { "trigger" } else { "solid" });
        if let Some(body) = asset.body_of(collider.node) {
            rows.names("in body", asset.label(body.node));
        }
        let material = collider.material;
        rows.numbers("friction", [material.static_friction, material.dynamic_friction]);
        rows.numbers("restitution", [material.restitution]);
        for (quantity, rule) in [
            ("friction combine", material.friction_combine),
            ("restitution combine", material.restitution_combine),
        ] {
            rule.into_iter().for_each(|rule| rows.word(quantity, combine_name(rule)));
        }
        if let Some(filter) = &collider.filter {
            rows.names("layers", filter.collision_systems.clone());
            rows.names("collides with", filter.collide_with_systems.clone());
            rows.names("passes through", filter.not_collide_with_systems.clone());
        }
    }

    fn add_joint(&mut self, asset: &Asset, joint: &Joint) {
        let label = asset.label(joint.nodes[0]);
        let mut rows = self.rows(&label);
        let body = |node: usize| asset.body_of(node).map(|body| asset.label(body.node));
        rows.names("joins", joint.nodes.map(body).to_vec());
        rows.frame("joint", asset.nodes[joint.nodes[0]].world);
        rows.frame("joined", asset.nodes[joint.nodes[1]].world);
        rows.word("joined bodies", if joint.has_collision { "collide" } else { "pass" });
        for limit in &joint.settings.limits {
            let name = format!(
                "limit of linear {:?} and angular {:?}",
                limit.linear_axes, limit.angular_axes
            );
            rows.numbers(
                &name,
                [limit.min.unwrap_or(f64::NEG_INFINITY), limit.max.unwrap_or(f64::INFINITY)],
            );
            rows.numbers(
                &format!("{name}, spring"),
                limit.stiffness.iter().flat_map(|&it| [it, limit.damping]),
            );
        }
        for drive in &joint.settings.drives {
            let kind = if drive.kind == DriveKind::Linear { "linear" } else { "angular" };
            let mode = if drive.mode == DriveMode::Force { "force" } else { "acceleration" };
            let name = format!("{mode} drive of {kind} {}", drive.axis);
            rows.numbers(
                &name,
                [drive.stiffness, drive.damping, drive.max_force.unwrap_or(f64::INFINITY)],
            );
            rows.numbers(&format!("{name}, position"), drive.position_target);
            rows.numbers(&format!("{name}, velocity"), drive.velocity_target);
        }
    }

    /// A trace shows only the colliders that its motion happens to touch.
    fn add_springs(&mut self, asset: &Asset, avatar: &Avatar) {
        for collider in &avatar.colliders {
            let label = asset.label(collider.node);
            let place = collider.offset.to_array().into_iter().chain(collider.tail.to_array());
            self.rows(&label)
                .add("spring collider", Value::Lengths(place.chain([collider.radius]).collect()));
        }
        for chain in &avatar.chains {
            let label = asset.label(chain.joints[0].node);
            let mut rows = self.rows(&label);
            rows.numbers("spring colliders", chain.colliders.iter().map(|&index| index as f64));
            rows.add(
                "hit radii",
                Value::Lengths(chain.joints.iter().map(|joint| joint.hit_radius).collect()),
            );
        }
    }

    pub fn add_robot(&mut self, robot: &Robot) {
        let names = |pair: &[usize; 2]| pair.map(|link| robot.links[link].name.as_str()).to_vec();
        let mut rows = self.rows("scene");
        rows.word("parents", if robot.filters_parents { "pass" } else { "collide" });
        robot.excluded.iter().for_each(|pair| rows.names("excluded", names(pair)));
        robot.paired.iter().for_each(|pair| rows.names("paired", names(pair)));
        for (tag, settings) in robot.contact_settings() {
            rows.names(tag, settings);
        }
        robot.links.iter().for_each(|link| self.add_link(robot, link));
    }

    fn add_link(&mut self, robot: &Robot, link: &Link) {
        let mut rows = self.rows(&link.name);
        rows.names("parent", robot.links[link.parent].name.as_str());
        rows.word(
            "body",
            if link.is_mocap {
                "kinematic"
            } else if link.weld == 0 {
                "static"
            } else {
                "dynamic"
            },
        );
        if let Some(weight) = link.mass() {
            rows.numbers("mass", [weight.mass]);
            rows.point("centre of mass", weight.centre);
            rows.numbers("inertia", weight.inertia.to_cols_array());
        }
        for joint in &link.joints {
            let kind = match joint.kind {
                JointKind::Hinge => "hinge",
                JointKind::Slide => "slide",
                JointKind::Ball => "ball",
                JointKind::Free => "free",
            };
            rows.word("joint", kind);
            rows.point("joint position", joint.position);
            rows.numbers("joint axis", joint.axis.to_array());
            rows.numbers("joint range", joint.range.into_iter().flatten());
            rows.numbers("joint damping and friction", [joint.damping, joint.friction]);
            rows.numbers("joint effort", joint.effort);
            if let Some(mimic) = &joint.mimic {
                rows.names("joint follows", mimic.leader.as_str());
                rows.numbers("joint multiplier and offset", [mimic.multiplier, mimic.offset]);
            }
        }
        link.geoms
            .iter()
            .filter(|geom| geom.is_collision)
            .for_each(|geom| add_geom(&mut rows, geom));
    }
}

fn add_geom(rows: &mut Rows, geom: &Geom) {
    rows.numbers("masks", geom.masks.map(f64::from));
    rows.add("margin", Value::Lengths(vec![geom.margin]));
    rows.numbers("friction", geom.friction);
    rows.names("contact", geom.contact_settings());
    if geom.is_ground() {
        rows.frame("ground", geom.place);
    }
}

fn combine_name(rule: Combine) -> &'static str {
    match rule {
        Combine::Average => "average",
        Combine::Minimum => "minimum",
        Combine::Maximum => "maximum",
        Combine::Multiply => "multiply",
    }
}
