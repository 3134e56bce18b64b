//! The advice of an audit.

use forge_asset::{Target, Walker, readable};
use forge_audit::Finding;
use forge_audit::advice::{Advice, Setting, Step};
use forge_formats::gltf::engines::Recook;

/// Makes the finding's `fix` say its advice too.
pub fn complete(finding: &mut Finding) {
    let Some(Advice { step, belongs_in_project }) = finding.advice.take() else { return };
    finding.fix = words(&finding.fix, step);
    if belongs_in_project {
        finding.fix += "; to last, such flags belong in forge.toml beside the budget";
    }
}

/// `fix` is what an artist would do by hand.
fn words(fix: &str, step: Step) -> String {
    match step {
        Step::Cook(settings) => format!("{fix}, or run `{}`", command(settings)),
        Step::CookFirst(settings) => format!("{fix}; run `{}`", command(settings)),
        Step::CookInPlaceOfAdopted(settings) => {
            format!("{fix}, or run `{}` on this model in place of --collider", command(settings))
        }
        Step::DeleteAndCook(name, settings) => format!(
            "{fix}, or delete {} and run `{}`",
            name.as_deref().unwrap_or("it"),
            command(settings)
        ),
        Step::CookMarker(settings) => {
            format!(
                "{fix}, or run `{}`, with --replace for a link that has no shapes",
                command(settings)
            )
        }
        Step::MendInSource => format!("{fix} in the source, or delete it there, and cook again"),
        Step::CookHitboxes => {
            format!("{fix}, or delete them all and run `forge cook --shape bones`")
        }
        Step::FitAvatar => format!("{fix}: `forge cook` fits its colliders, weights and joints"),

        Step::Reopen { limit } => {
            let finer = limit.map_or("a finer `tolerance`".into(), |it| format!("a higher `{it}`"));
            format!(
                "cook it with {finer}, or with --walker or --ball for what must pass; if it may be closed, waive it"
            )
        }
        Step::LiftLimit { limit, with } => {
            let with = (!with.is_empty()).then(|| format!("with `{}`, and ", flags(with)));
            format!(
                "a limit held its cook back: cook it {}without its `{limit}` setting",
                with.unwrap_or_default()
            )
        }
        Step::MatchAudit(settings) => {
            format!("its cook had other terms than this audit: cook it with `{}`", flags(settings))
        }
        Step::TellAudit(setting) => format!(
            "its cook may be coarse where `{}` does not reach: give the audit that too, or cook without it",
            flag(setting)
        ),
        Step::CookFromSource => {
            "the art or the collider was changed after the cook: cook it from its source".into()
        }
        Step::CookFiner { tolerance } => {
            let [finer, same] =
                [tolerance / 2.0, tolerance].map(|it| readable(it).replace(' ', ""));
            format!("cook it with `--tolerance {finer}`, and audit it with `--tolerance {same}`")
        }
        Step::RefitHitboxes => {
            "cook it with `--shape bones` and this audit's --tolerance and --clip, if it was not; \
            past that, one convex shape cannot follow this bone's skin, so widen the budget"
                .into()
        }
        Step::RefitAvatar { bone, is_clip } => {
            let flag =
                if is_clip { "this --clip" } else { "--vary weights,joints,center,stiffness,drag" };
            format!(
                "cook it with {flag}, if it was not; else give it more room from {bone} in the art, or waive it in forge.toml"
            )
        }
        Step::Recook(Recook::For(target)) => format!("cook with {}", target_flag(target)),
        Step::Recook(Recook::AfreshFor(target)) => {
            format!("delete this collider and cook with {}", target_flag(target))
        }
        Step::Recook(Recook::AsConvexParts) => "cook it with `--shape convex`".into(),
    }
}

fn command(settings: Vec<Setting>) -> String {
    if settings.is_empty() {
        "forge cook".into()
    } else {
        format!("forge cook {}", flags(settings))
    }
}

fn flags(settings: Vec<Setting>) -> String {
    Vec::from_iter(settings.into_iter().map(flag)).join(" ")
}

fn flag(setting: Setting) -> String {
    match setting {
        Setting::Tolerance(length) => format!("--tolerance {length}"),
        Setting::HullVertices(most) => format!("--hull-vertices {most}"),
        Setting::Track => "--shape track".into(),
        Setting::Ball(radius) => format!("--ball {radius}"),
        Setting::Walker(walker @ Walker { radius, height, step, slope }) => match walker
            == Walker::new(radius, height, None, None)
        {
            true => format!("--walker {radius}x{height}"),
            false => format!("--walker {radius}x{height} --step-height {step} --max-slope {slope}"),
        },
        Setting::Dynamic => "--body dynamic".into(),
    }
}

fn target_flag(target: Target) -> String {
    format!("`--target {}`", format!("{target:?}").to_lowercase())
}
