//! The lanes, ports and bores of some pieces, for one ball.

use forge_geometry::Surface;
use glam::DVec3;

use super::floor::Floor;
use super::holes::{self, Bore};
use super::lane::{Lane, Port, Station};
use super::routes;
use super::zone::Zone;
use crate::Piece;
use crate::error::Result;
use crate::measure::art_view::art_apart;

pub struct Survey {
    pub ball: f64,
    pub lanes: Vec<Lane>,
    pub ports: Vec<Port>,
    /// The number of floors on which three or more ports meet.
    pub junctions: usize,
    pub bores: Vec<Bore>,
    /// Where the ball lies on the faces of its lanes' floors: its centre, and the point it touches.
    pub rests: Vec<[DVec3; 2]>,
    pub zone: Zone,
}

impl Survey {
    /// Fails if the ball is so small that the grid would be past its limit.
    pub fn of(pieces: &[&Piece], ball: f64) -> Result<Self> {
        let art = art_apart(pieces, ball);
        let drawn = &*art.surface;
        let floor = Floor::of(drawn, &art, ball)?;
        let (bores, lids) = holes::find(drawn, &floor);
        if lids.is_empty() {
            return Ok(Self::on_ground(drawn, drawn, &floor, bores));
        }
        let ground = Surface::new(drawn.triangles().iter().copied().chain(lids));
        Ok(Self::on_ground(drawn, &ground, &Floor::of(&ground, &art, ball)?, bores))
    }

    /// `ground` is the art followed by its lids, and `floor` is the ground's.
    fn on_ground(art: &Surface, ground: &Surface, floor: &Floor, bores: Vec<Bore>) -> Self {
        let ball = floor.ball;
        let mut lanes = Vec::new();
        let mut ports = Vec::new();
        let mut junctions = 0;
        let mut lane_cells = Vec::new();
        for region in floor.regions() {
            let found = distinct_lanes(ground, floor, &region);
            if found.is_empty() {
                continue;
            }
            let found_ports = distinct_ports(&found, ball);
            junctions += usize::from(found_ports.len() > 2);
            ports.extend(found_ports);
            lanes.extend(found);
            lane_cells.extend(region);
        }

        // A lid is not the art's, so nothing is measured from it.
        let has_lids = ground.triangles().len() > art.triangles().len();
        let is_lid = |slot: usize| ground.source_index(slot) >= art.triangles().len();
        for Station { section, .. } in lanes.iter_mut().flat_map(|lane| &mut lane.stations) {
            if has_lids && is_lid(ground.nearest(section.floor, 0).slot) {
                section.walls = [None; 2];
            }
        }
        let rests = lane_cells
            .iter()
            .map(|&cell| &floor.cells[cell].rest)
            .filter(|rest| rest.is_on_face && !is_lid(rest.slot))
            .map(|rest| [rest.centre, rest.contact(ball)])
            .collect();
        let zone = Zone::of(art, floor, &lane_cells, &bores);
        Self { ball, lanes, ports, junctions, bores, rests, zone }
    }
}

/// The lanes of one connected floor, without those that are part of another.
fn distinct_lanes(ground: &Surface, floor: &Floor, region: &[usize]) -> Vec<Lane> {
    let mut lanes: Vec<Lane> = Vec::new();
    for route in routes::across(floor, region) {
        let Some(lane) = Lane::along(&route, ground, floor.ball) else { continue };
        if !lanes.iter().any(|other| other.covers(&lane, floor.ball)) {
            lanes.retain(|other| !lane.covers(other, floor.ball));
            lanes.push(lane);
        }
    }
    lanes
}

/// Lanes that end within a radius of each other share a port.
fn distinct_ports(lanes: &[Lane], ball: f64) -> Vec<Port> {
    let mut ports: Vec<Port> = Vec::new();
    for port in lanes.iter().flat_map(|lane| lane.ports.iter().flatten()) {
        if ports.iter().all(|other| other.point.distance(port.point) > ball) {
            ports.push(*port);
        }
    }
    ports
}
