//! The primitives of a `<mesh>`, as polygons.
//!
//! Each corner in a `<p>` is a run of indices. An `<input>` names the place in that run, its offset,
//! that indexes one `<source>`.

use std::rc::Rc;

use forge_asset::{Locate, OrInvalid, Result, require};
use glam::{DVec3, DVec4};
use rustc_hash::FxHashMap;

use super::elements::{self, Cursor, Ids};
use crate::convert::{Budget, MOST_OTHER_UV_SETS, MeshBuilder, More, Vertex};

pub const SURFACES: [&str; 5] = ["triangles", "polylist", "polygons", "trifans", "tristrips"];

/// A `<source>`: its numbers, and its accessor's layout.
struct DataSource {
    values: Vec<f64>,
    start: usize,
    stride: usize,
}

impl DataSource {
    /// `fill` stands for the components that the source lacks.
    fn get(&self, index: i64, fill: DVec4) -> Option<DVec4> {
        let start =
            usize::try_from(index).ok()?.checked_mul(self.stride)?.checked_add(self.start)?;
        let written = self.values.get(start..)?.get(..self.stride.min(4))?;
        let mut vector = fill.to_array();
        vector[..written.len()].copy_from_slice(written);
        Some(vector.into())
    }
}

struct Input {
    source: Rc<DataSource>,
    offset: usize,
}

/// The inputs of one primitive.
#[derive(Default)]
pub struct Inputs {
    position: Option<Input>,
    normal: Option<Input>,
    uv: Option<Input>,
    other_uvs: Vec<Input>,
    colour: Option<Input>,
    indices_per_corner: usize,
}

impl Inputs {
    /// The indices in a `<p>` or an `<h>`, as vertices.
    fn corners(&self, list: Cursor) -> Result<Vec<Vertex>> {
        let indices: Vec<i64> = elements::numbers(list)?;
        let runs = indices.chunks_exact(self.indices_per_corner);
        require!(
            runs.remainder().is_empty(),
            "its indices end in the middle of a corner; export the model again"
        );
        let corners: Option<Vec<Vertex>> = runs.map(|run| self.vertex(run)).collect();
        corners.or_invalid(|| "a face uses a vertex that does not exist; export the model again")
    }

    fn vertex(&self, run: &[i64]) -> Option<Vertex> {
        let value = |input: &Option<Input>, fill| {
            input.as_ref().and_then(|input| input.source.get(run[input.offset], fill))
        };
        let point = |input| value(input, DVec4::ZERO).map(DVec4::truncate);
        let uv = |it: &Input| it.source.get(run[it.offset], DVec4::ZERO).unwrap_or_default();
        let uvs = self.other_uvs.iter().map(|it| uv(it).truncate().truncate().as_vec2()).collect();
        Some(Vertex {
            more: More { uvs, ..More::default() }.if_any(),
            position: point(&self.position)?,
            normal: point(&self.normal).map(|normal: DVec3| normal.as_vec3()),
            uv: point(&self.uv).map(|uv| uv.truncate().as_vec2()),
            colour: value(&self.colour, DVec4::ONE).map(|colour| colour.as_vec4()),
        })
    }
}

/// Parses each source once.
#[derive(Default)]
pub struct Sources(FxHashMap<usize, Rc<DataSource>>);

impl Sources {
    pub fn inputs(&mut self, primitive: Cursor, ids: &Ids, budget: &mut Budget) -> Result<Inputs> {
        let mut inputs = Inputs { indices_per_corner: 1, ..Inputs::default() };
        for shared in elements::children(primitive, "input") {
            let offset = elements::count(shared, "offset")?.unwrap_or(0);
            inputs.indices_per_corner = inputs.indices_per_corner.max(offset + 1);
            let members = match shared.attribute("semantic") {
                Some("VERTEX") => {
                    // A mesh has one <vertices>, whatever its id.
                    let own = primitive.parent().and_then(|mesh| elements::child(mesh, "vertices"));
                    let vertices =
                        own.map_or_else(|| ids.follow(shared, "source", "vertices"), Ok)?;
                    budget.spend(vertices.bytes())?;
                    elements::children(vertices, "input").collect()
                }
                _ => vec![shared],
            };
            for input in members {
                let semantic = input.attribute("semantic").unwrap_or_default();
                let slot = match semantic {
                    "POSITION" => &mut inputs.position,
                    "NORMAL" => &mut inputs.normal,
                    "TEXCOORD" => &mut inputs.uv,
                    "COLOR" => &mut inputs.colour,
                    _ => continue,
                };
                if slot.is_none() {
                    *slot = Some(Input { source: self.source(input, ids, budget)?, offset });
                } else if semantic == "TEXCOORD" && inputs.other_uvs.len() < MOST_OTHER_UV_SETS {
                    inputs
                        .other_uvs
                        .push(Input { source: self.source(input, ids, budget)?, offset });
                }
            }
        }
        Ok(inputs)
    }

    fn source(&mut self, input: Cursor, ids: &Ids, budget: &mut Budget) -> Result<Rc<DataSource>> {
        let element = ids.follow(input, "source", "source")?;
        if let Some(known) = self.0.get(&element.index) {
            return Ok(known.clone());
        }
        let accessor = elements::descendant(element, "accessor");
        let own_array =
            elements::child(element, "float_array").or(elements::child(element, "int_array"));
        let array = own_array.or_else(|| ids.find("float_array", accessor?.attribute("source")?));
        let values = array.map(elements::numbers).transpose()?.unwrap_or_default();
        budget.spend(size_of_val::<[f64]>(&values))?;
        let (start, stride) = match accessor {
            Some(accessor) => {
                (elements::count(accessor, "offset")?, elements::count(accessor, "stride")?)
            }
            None => (None, Some(3)),
        };
        let source = DataSource { values, start: start.unwrap_or(0), stride: stride.unwrap_or(1) };
        Ok(self.0.entry(element.index).or_insert(Rc::new(source)).clone())
    }
}

/// Calls `add` with each polygon's corners, and with where its holes start among them.
fn for_each_polygon(
    primitive: Cursor,
    inputs: &Inputs,
    mut add: impl FnMut(&[Vertex], &[usize]) -> Result<()>,
) -> Result<()> {
    for list in elements::children(primitive, "p") {
        let corners = inputs.corners(list)?;
        match primitive.tag() {
            "triangles" => corners.chunks(3).try_for_each(|triangle| add(triangle, &[]))?,
            "polylist" => {
                let sizes = elements::child(primitive, "vcount").map(elements::numbers::<usize>);
                let mut rest = corners.as_slice();
                for size in sizes.transpose()?.unwrap_or_default() {
                    let polygon = rest.split_off(..size).or_invalid(
                        || "<vcount> counts more corners than <p> holds; export the model again",
                    )?;
                    add(polygon, &[])?;
                }
                // The counts are for one list.
                break;
            }
            "trifans" => {
                for edge in corners.windows(2).skip(1) {
                    add(&[corners[0].clone(), edge[0].clone(), edge[1].clone()], &[])?;
                }
            }
            "tristrips" => {
                for (number, three) in corners.windows(3).enumerate() {
                    let order = if number % 2 == 0 { [0, 1, 2] } else { [1, 0, 2] };
                    add(&order.map(|corner| three[corner].clone()), &[])?;
                }
            }
            _ => add(&corners, &[])?,
        }
    }
    for holed in elements::children(primitive, "ph") {
        let Some(outline) = elements::child(holed, "p") else { continue };
        let mut corners = inputs.corners(outline)?;
        let mut hole_starts = Vec::new();
        for hole in elements::children(holed, "h") {
            let hole = inputs.corners(hole)?;
            if hole.len() >= 3 {
                hole_starts.push(corners.len());
                corners.extend(hole);
            }
        }
        add(&corners, &hole_starts)?;
    }
    Ok(())
}

pub fn add_polygons(
    primitive: Cursor,
    inputs: &Inputs,
    material: Option<usize>,
    builder: &mut MeshBuilder,
    budget: &mut Budget,
) -> Result<()> {
    let add =
        |corners: &[Vertex], holes: &[usize]| builder.add_polygon(material, corners, holes, budget);
    let place = || format!("<{}> at {}", primitive.tag(), primitive.place());
    for_each_polygon(primitive, inputs, add).at(place)
}
