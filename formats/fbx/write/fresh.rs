//! What an FBX needs round its objects.

use fbxcel::low::v7400::AttributeValue as Value;
use forge_asset::Result;
use glam::{DMat3, DVec3};

use super::record::{Edit, Record, text};
use super::{STAMP, binary};

/// The SDK checks a file's id and the code at its end against its time. These belong to the start of 1970.
const TIME: &str = "1970-01-01 10:00:00:000";
const FILE_ID: u128 = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1;
const END_CODE: u128 = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e;

/// `unit` is in metres, and `axes` take the file's to glTF's.
pub fn file(edit: Edit, unit: f64, axes: DMat3) -> Result<Vec<u8>> {
    let number =
        |name: &str, it: i32| Record::property([name, "int", "Integer", ""], [Value::I32(it)]);
    let mut settings = Vec::new();
    for (name, direction) in
        [("UpAxis", DVec3::Y), ("FrontAxis", DVec3::Z), ("CoordAxis", DVec3::X)]
    {
        let own = axes.transpose() * direction;
        let axis = own.abs().max_position();
        settings
            .extend([number(name, axis as i32), number(&format!("{name}Sign"), own[axis] as i32)]);
    }
    let centimetres = Value::F64(100.0 * unit);
    settings.push(Record::property(["UnitScaleFactor", "double", "Number", ""], [centimetres]));
    let of_class = |class: &str| {
        let count = edit.objects.iter().filter(|it| it.name == class).count();
        Record::new("ObjectType", [text(class)]).with([Record::number("Count", count as i32)])
    };
    let header = [
        Record::number("FBXHeaderVersion", 1003),
        Record::number("FBXVersion", 7400),
        Record::new("Creator", [text("forge")]),
        Record::new("CookedBy", [text(STAMP)]),
    ];
    let document = Record::new("Document", [Value::I64(1), text("Scene"), text("Scene")])
        .with([Record::new("RootNode", [Value::I64(0)])]);
    let definitions = [
        Record::number("Version", 100),
        Record::number("Count", edit.objects.len() as i32),
        of_class("Model"),
        of_class("Geometry"),
    ];
    let records = [
        Record::holding("FBXHeaderExtension", header),
        Record::new("FileId", [Value::Binary(FILE_ID.to_be_bytes().into())]),
        Record::new("CreationTime", [text(TIME)]),
        Record::new("Creator", [text("forge")]),
        Record::holding(
            "GlobalSettings",
            [Record::number("Version", 1000), Record::holding("Properties70", settings)],
        ),
        Record::holding("Documents", [Record::number("Count", 1), document]),
        Record::new("References", []),
        Record::holding("Definitions", definitions),
        Record::holding("Objects", edit.objects),
        Record::holding("Connections", edit.connections),
    ];
    binary::of_records(&records, &END_CODE.to_be_bytes())
}
