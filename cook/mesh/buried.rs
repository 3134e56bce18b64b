//! Drops the faces of a finished mesh that nothing can touch: those inside the art's solid, and second windings that look into it.
//!
//! That is done after simplifying, since the ragged border of a hole would cost more triangles than the hole saves. The art that
//! shows is then proven again wherever it lay near a face that went.

use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::{Art, Mesh, Surface};
use rayon::prelude::*;

/// The art that shows must be within `tolerance` of `mesh`, and stays so.
pub fn without_buried(mut mesh: Mesh, art: &Art, tolerance: f64) -> Mesh {
    let nudge = art.nudge(tolerance);
    let covered = Exposure::new(nudge).without_covered(art.solid().boundary());
    let is_buried = |&face: &[u32; 3]| {
        let triangle = mesh.triangle(face);
        let normal = triangle.normal();
        // A chord of a round solid is inside it too, and stands for art that shows.
        let drawn = || art.surface.nearest(triangle.centre(), 0).point;
        covered.hides(triangle.centre(), normal)
            && covered.hides(drawn(), normal)
            && covered.hides_all(triangle.into(), normal)
    };
    let (mut buried, shown): (Vec<[u32; 3]>, Vec<[u32; 3]>) =
        mesh.faces.par_iter().partition(|face| is_buried(face));
    if buried.is_empty() || shown.is_empty() {
        return mesh;
    }

    let near = |face: [u32; 3]| art.surface.slots_in(mesh.triangle(face).bounds().grown(tolerance));
    let mut is_doubted = vec![false; art.faces().len()];
    buried.iter().flat_map(|&face| near(face)).for_each(|slot| is_doubted[slot] = true);
    let kept = Surface::new(shown.iter().map(|&face| mesh.triangle(face)));
    let unburied = art.unburied(tolerance);
    is_doubted.par_iter_mut().zip(art.surface.triangles()).for_each(|(is_doubted, &face)| {
        *is_doubted = *is_doubted && first_escape([face], &kept, &unburied, tolerance).is_some();
    });
    buried.retain(|&face| near(face).any(|slot| is_doubted[slot]));
    mesh.faces = [shown, buried].concat();
    mesh.compacted()
}
