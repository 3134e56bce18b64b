//! meshopt compression of buffer views.

use forge_asset::{Result, reject, require};
use meshopt::ffi;
use serde::Deserialize;
use serde_json::Value;

pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub fn is_fallback(buffer: &Value) -> bool {
    MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true)
        && buffer["uri"].is_null()
}

#[derive(Deserialize)]
pub struct Encoding {
    pub count: usize,
    mode: String,
    filter: Option<String>,
}

// The crate's safe decoders take the stride from a type, and glTF gives it at run time.
#[allow(unsafe_code)]
pub fn decode(view: &Encoding, stride: usize, source: &[u8]) -> Result<Vec<u8>> {
    let is_index = stride == 2 || stride == 4;
    let decode = match view.mode.as_str() {
        "ATTRIBUTES" if stride.is_multiple_of(4) && stride <= 256 => {
            ffi::meshopt_decodeVertexBuffer
        }
        "TRIANGLES" if is_index && view.count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        "INDICES" if is_index => ffi::meshopt_decodeIndexSequence,
        mode => {
            reject!("meshopt mode {mode} cannot have {} elements of {stride} bytes", view.count)
        }
    };
    let filter: Option<unsafe extern "C" fn(_, _, _)> = match view.filter.as_deref() {
        None | Some("NONE") => None,
        Some("OCTAHEDRAL") if stride == 4 || stride == 8 => Some(ffi::meshopt_decodeFilterOct),
        Some("QUATERNION") if stride == 8 => Some(ffi::meshopt_decodeFilterQuat),
        Some("EXPONENTIAL") if stride.is_multiple_of(4) => Some(ffi::meshopt_decodeFilterExp),
        Some("COLOR") if stride == 4 || stride == 8 => Some(ffi::meshopt_decodeFilterColor),
        Some(filter) => reject!("meshopt filter {filter} cannot have a stride of {stride}"),
    };
    let length = view.count * stride;
    let mut words = vec![0_u32; length.div_ceil(4)];
    let target = words.as_mut_ptr().cast();
    // SAFETY: `target` is aligned and holds `count` elements of `stride` bytes, the strides are those
    // that meshoptimizer allows, and its decoders stay within `source` on any input.
    unsafe {
        let status = decode(target, view.count, stride, source.as_ptr(), source.len());
        require!(status == 0, "its meshopt data is damaged; export it again");
        if let Some(filter) = filter {
            filter(target, view.count, stride);
        }
    }
    Ok(words.iter().flat_map(|word| word.to_ne_bytes()).take(length).collect())
}
