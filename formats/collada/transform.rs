//! A node's list of transforms, as one matrix.

use forge_asset::{Locate, OrInvalid, Result};
use glam::{DAffine3, DMat3, DMat4, DVec3};

use super::elements::{self, Cursor};

/// The last in the list is applied first.
pub fn local(node: Cursor) -> Result<DAffine3> {
    let mut product = DAffine3::IDENTITY;
    for step in node.children() {
        product *= match step.tag() {
            "matrix" => matrix(step)?,
            "translate" => DAffine3::from_translation(values(step)?.into()),
            "scale" => DAffine3::from_scale(values(step)?.into()),
            "rotate" => rotation(values(step)?),
            "lookat" => look_at(values(step)?),
            "skew" => skew(values(step)?),
            _ => continue,
        };
    }
    Ok(product)
}

/// Written row by row.
pub fn matrix(element: Cursor) -> Result<DAffine3> {
    Ok(DAffine3::from_mat4(DMat4::from_cols_array(&values(element)?).transpose()))
}

fn values<const N: usize>(element: Cursor) -> Result<[f64; N]> {
    let values = elements::numbers(element)?.first_chunk().copied();
    let too_few = || format!("<{}> needs {N} numbers; export the model again", element.tag());
    values.or_invalid(too_few).at(|| element.place())
}

fn rotation([x, y, z, degrees]: [f64; 4]) -> DAffine3 {
    let axis = DVec3::new(x, y, z).try_normalize();
    axis.map_or(DAffine3::IDENTITY, |axis| DAffine3::from_axis_angle(axis, degrees.to_radians()))
}

/// At the eye, with −Z towards the point of interest.
fn look_at(values: [f64; 9]) -> DAffine3 {
    let [eye, interest, up] = [0, 3, 6].map(|start| DVec3::from_slice(&values[start..]));
    let back = (eye - interest).normalize_or(DVec3::Z);
    let right = up.cross(back).normalize_or(back.any_orthonormal_vector());
    DAffine3::from_cols(right, back.cross(right), back, eye)
}

/// RenderMan's skew: points slide along the second vector, so far that the first turns by the angle.
fn skew(values: [f64; 7]) -> DAffine3 {
    let turned = DVec3::from_slice(&values[1..]);
    let along = DVec3::from_slice(&values[4..]).normalize_or_zero();
    let Some(across) = turned.reject_from_normalized(along).try_normalize() else {
        return DAffine3::IDENTITY;
    };
    let slope_before = turned.dot(along) / turned.dot(across);
    let slope_after = libm::tan(libm::atan(slope_before) + values[0].to_radians());
    let slide = along * (slope_after - slope_before);
    let shear = DMat3::from_cols(slide * across.x, slide * across.y, slide * across.z);
    DAffine3::from_mat3(DMat3::IDENTITY + shear)
}
