//! Calls ufbx within forge's limits, and turns its errors and its vectors into forge's.

use forge_asset::{Error, Result, limits, require};
use glam::{DAffine3, DVec3, DVec4};
use ufbx::{AllocatorOpts, ErrorType, IndexErrorHandling, LoadOpts, SceneRoot};

use crate::text;

pub const BINARY_SIGNATURE: &[u8] = b"Kaydara FBX Binary";

pub fn load_fbx(bytes: &[u8], options: LoadOpts) -> Result<SceneRoot> {
    text::refuse_placeholder(bytes)?;
    let text = (!bytes.starts_with(BINARY_SIGNATURE)).then(|| text::decode_lines(bytes));
    require!(
        text.as_ref().is_none_or(|text| text.contains("FBX") || text.contains("Objects:")),
        "this is not an FBX file; export it again"
    );
    let options = LoadOpts { file_format: ufbx::FileFormat::Fbx, ..options };
    let file = load(text.as_deref().map_or(bytes, str::as_bytes), "FBX", options)?;
    limits::NODES.check(file.nodes.len() as u64)?;
    Ok(file)
}

/// ufbx opens no file of its own accord, and marks an index that is out of range instead of clamping it.
pub fn load(bytes: &[u8], format: &str, options: LoadOpts) -> Result<SceneRoot> {
    let memory_limit = usize::try_from(limits::PARSER_BYTES.most).unwrap_or(usize::MAX);
    let options = LoadOpts {
        temp_allocator: AllocatorOpts { memory_limit, ..Default::default() },
        result_allocator: AllocatorOpts { memory_limit, ..Default::default() },
        node_depth_limit: limits::DEPTH.most as u32,
        load_external_files: false,
        index_error_handling: IndexErrorHandling::NoIndex,
        use_blender_pbr_material: true,
        skip_skin_vertices: true,
        skip_mesh_parts: true,
        ..options
    };
    ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ErrorType::MemoryLimit => limits::PARSER_BYTES.passed(),
        ErrorType::NodeDepthLimit => limits::DEPTH.passed(),
        ErrorType::TruncatedFile => Error::invalid("the file is truncated; copy it again"),
        ErrorType::UnrecognizedFileFormat => {
            Error::invalid(format_args!("this is not an {format} file; export it again"))
        }
        ErrorType::UnsupportedVersion => Error::unsupported(format_args!(
            "this version of {format} is unknown; export it as {format} 2020 or older"
        )),
        ErrorType::Unknown => {
            Error::invalid(format_args!("the {format} is damaged or truncated; export it again"))
        }
        _ => Error::invalid(format_args!(
            "the {format} is damaged ({}); export it again",
            error.description
        )),
    })
}

pub fn vec3(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

pub fn vec4(v: ufbx::Vec4) -> DVec4 {
    DVec4::new(v.x, v.y, v.z, v.w)
}

pub fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array_2d(&[
        [m.m00, m.m10, m.m20],
        [m.m01, m.m11, m.m21],
        [m.m02, m.m12, m.m22],
        [m.m03, m.m13, m.m23],
    ])
}

/// The first number of a property.
pub fn number(properties: &ufbx::Props, name: &str) -> Option<f64> {
    ufbx::find_prop(properties, name).map(|property| property.value_vec4.x)
}
