//! What a record holds of measurements, colliders and findings.

use forge_asset::measure::Measurement;
use forge_asset::{Collider, Shape};
use forge_geometry::{Aabb, Primitive};

use super::record::{Record, Value};
use crate::Finding;

impl Record {
    pub fn add_measurements(&mut self, measurements: &[Measurement]) {
        for Measurement { subject, station, quantity, value, unit } in measurements {
            let quantity =
                station.map_or(quantity.to_string(), |at| format!("{quantity} at {at:.3}"));
            self.push("measure", subject, &quantity, in_unit(*value, unit));
        }
    }

    pub fn add_colliders(&mut self, colliders: &[Collider]) {
        colliders.iter().for_each(|collider| self.add_shape("collider", collider));
    }

    pub(super) fn add_shape(
        &mut self,
        section: &str,
        Collider { label, shape, world, .. }: &Collider,
    ) {
        let mut push = |quantity, value| self.push(section, label, quantity, value);
        push("shape", Value::Word(shape.name().into()));
        push("position", Value::Lengths(world.translation.to_array().into()));
        push("axes", Value::Lengths(world.matrix3.to_cols_array().into()));
        let mesh = match shape {
            Shape::Mesh(mesh) => &**mesh,
            Shape::Hull(hull) => &hull.boundary,
            Shape::Primitive(primitive) => {
                return push("dimensions", Value::Lengths(dimensions(primitive)));
            }
            Shape::Plane { .. } => return,
        };
        push("triangles", Value::Numbers(vec![mesh.faces.len() as f64]));
        let bounds = Aabb::around(mesh.used_vertices().map(|v| world.transform_point3(v)));
        push("min", Value::Lengths(bounds.min.to_array().into()));
        push("max", Value::Lengths(bounds.max.to_array().into()));
        push("vertices", Value::digest(mesh.used_vertices().flat_map(|v| v.to_array())));
    }

    pub fn add_findings(&mut self, findings: &[Finding]) {
        for Finding { subject, check, value, verdict, .. } in findings {
            if let Some(value) = value {
                self.push("audit", subject, check.name(), in_unit(*value, check.unit()));
            }
            let quantity = format!("{} verdict", check.name());
            self.push("audit", subject, &quantity, Value::Word(verdict.name().into()));
        }
    }
}

fn in_unit(value: f64, unit: &str) -> Value {
    if unit == "m" { Value::Lengths(vec![value]) } else { Value::Numbers(vec![value]) }
}

fn dimensions(primitive: &Primitive) -> Vec<f64> {
    match *primitive {
        Primitive::Box { size } => size.to_array().into(),
        Primitive::Sphere { radius } => vec![radius],
        Primitive::Capsule { height, radius_bottom, radius_top }
        | Primitive::Cylinder { height, radius_bottom, radius_top } => {
            vec![height, radius_bottom, radius_top]
        }
    }
}
