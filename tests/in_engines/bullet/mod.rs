//! PyBullet, on URDF. It is in the same Python as MuJoCo.

use forge_fixtures::formats::obj;
use forge_fixtures::robots;
use serde_json::Value;

use crate::support::{Sandbox, assert_near};
use crate::{engine, run};

/// With the heights at the middle of the fork's slot, and at one of its prongs.
fn loaded(sandbox: &Sandbox, model: &str) -> Value {
    sandbox.write("bullet.py", include_str!("bullet.py"));
    run(engine("MUJOCO_PYTHON", sandbox).args(["bullet.py", model, "0,0", "0.125,0"]));
    serde_json::from_str(&sandbox.text("outcome.json")).unwrap()
}

#[test]
fn a_cooked_fork_is_open_and_its_masses_and_locked_joint_are_what_they_were() {
    let fork = r#"<geometry><mesh filename="fork.obj"/></geometry>"#;
    let robot = format!(
        r#"<robot name="r"><link name="base"/>
           <link name="fork"><visual>{fork}</visual><collision>{fork}</collision></link>
           <joint name="j" type="prismatic"><parent link="base"/><child link="fork"/>
           <limit lower="0" upper="0" effort="1" velocity="1"/></joint></robot>"#
    );
    let sandbox = Sandbox::holding(vec![
        ("r.urdf", robot.into()),
        ("fork.obj", obj("Fork", &robots::fork()).into()),
    ]);
    let before = loaded(&sandbox, "r.urdf");
    // Bullet gives a hull a margin of 1 mm.
    assert_near(before["heights"][0].as_f64().unwrap(), 0.2, 0.002);
    for flags in ["--hulls 3", "--triangles 60"] {
        sandbox.forge(&format!("cook r.urdf -o out {flags}")).exits(0);
        let after = loaded(&sandbox, "out/r.urdf");
        assert_eq!([&after["masses"], &after["ranges"]], [&before["masses"], &before["ranges"]]);
        assert_near(after["heights"][0].as_f64().unwrap(), 0.05, 0.002);
        assert_near(after["heights"][1].as_f64().unwrap(), 0.2, 0.002);
    }
}
