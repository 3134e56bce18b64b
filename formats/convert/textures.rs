//! Loads each image once, in a type that glTF allows.

use std::io::Cursor;

use forge_asset::{OrInvalid, Result, decline, limits};
use image::{ImageFormat, ImageReader};
use rustc_hash::FxHashMap;

use super::scene::{Image, Scene};
use crate::Files;
use crate::paths::find_near_model;

pub struct Textures<'a> {
    files: &'a dyn Files,
    /// Where relative paths start, from the model's folder: empty, or ending in `/`.
    folder: String,
    /// By the path as it is written. `None` for an image that could not be had.
    images: FxHashMap<String, Option<usize>>,
    total_bytes: u64,
}

impl<'a> Textures<'a> {
    pub fn new(files: &'a dyn Files, folder: &str) -> Self {
        Self { files, folder: folder.into(), images: FxHashMap::default(), total_bytes: 0 }
    }

    /// The index of the image in the scene. It is `embedded` unless that is empty, and else at `path`.
    /// One that cannot be had gets a warning, the first time.
    pub fn load(&mut self, path: &str, embedded: &[u8], scene: &mut Scene) -> Option<usize> {
        if let Some(&known) = self.images.get(path) {
            return known;
        }
        let index = match self.read(path, embedded) {
            Ok(image) => {
                scene.images.push(image);
                Some(scene.images.len() - 1)
            }
            Err(error) => {
                scene.warnings.push(format!("the texture `{path}` is left out: {error}"));
                None
            }
        };
        self.images.insert(path.into(), index);
        index
    }

    fn read(&mut self, path: &str, embedded: &[u8]) -> Result<Image> {
        limits::FILE_BYTES.check(self.total_bytes)?;
        let bytes = match embedded {
            [] => find_near_model(path, &self.folder, self.files)?.1,
            _ => embedded.to_vec(),
        };
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let (media_type, bytes) = for_gltf(name, bytes)?;
        self.total_bytes += bytes.len() as u64;
        Ok(Image { name: name.into(), media_type, bytes })
    }
}

/// PNG and JPEG as they are; BMP and TGA as PNG.
fn for_gltf(name: &str, bytes: Vec<u8>) -> Result<(&'static str, Vec<u8>)> {
    // TGA alone has no signature.
    let is_named_tga = name.to_ascii_lowercase().ends_with(".tga");
    let format = match image::guess_format(&bytes) {
        Ok(ImageFormat::Png) => return Ok(("image/png", bytes)),
        Ok(ImageFormat::Jpeg) => return Ok(("image/jpeg", bytes)),
        Ok(ImageFormat::Bmp) => ImageFormat::Bmp,
        _ if is_named_tga => ImageFormat::Tga,
        _ => decline!("it is not PNG, JPEG, BMP or TGA; save it as one of those"),
    };
    // The reader's default limit on memory refuses an image that claims a vast size.
    let reader = ImageReader::with_format(Cursor::new(bytes), format);
    let pixels = reader.decode().or_invalid(|| "it cannot be decoded")?;
    let mut png = Cursor::new(Vec::new());
    pixels.write_to(&mut png, ImageFormat::Png).or_invalid(|| "it cannot be saved as PNG")?;
    Ok(("image/png", png.into_inner()))
}
