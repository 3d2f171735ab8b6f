//! Samplers.

use lanecl_runtime::Addressing;

use super::prelude::*;

pub struct Sampler {
    pub inner: rt::Sampler,
    pub context: Ref<Context>,
    /// The `cl_addressing_mode`.
    addressing: u32,
    properties: Vec<u64>,
}
object!(Sampler, InvalidSampler, "sampler");

pub fn create(context: Raw<Context>, normalized: u32, addressing: u32, filter: u32) -> Result<Sampler> {
    let context = context.get()?;
    super::image::check_support()?;
    ensure!(normalized <= 1, InvalidValue, "normalized_coords is {normalized}, which is not a cl_bool");
    ensure!(matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR), InvalidValue, "{filter:#x} is not a filter mode");
    let mode = match addressing {
        CL_ADDRESS_NONE => Addressing::None,
        CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
        CL_ADDRESS_CLAMP => Addressing::Clamp,
        CL_ADDRESS_REPEAT => Addressing::Repeat,
        CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
        _ => bail!(InvalidValue, "{addressing:#x} is not an addressing mode"),
    };
    let inner = rt::Sampler::new(normalized == 1, mode, filter == CL_FILTER_LINEAR);
    Ok(Sampler { inner, context, addressing, properties: Vec::new() })
}

pub fn create_with_properties(context: Raw<Context>, properties: In<u64>) -> Result<Sampler> {
    context.get()?;
    let properties = properties.properties();
    let (mut normalized, mut addressing, mut filter) = (1, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    let (mut mip_filter, mut least, mut greatest) = (CL_FILTER_NEAREST, 0, f32::MAX.to_bits());
    let has_mipmaps = emulation().has_feature("cl_khr_mipmap_image");
    for &[name, value] in pairs(properties, Code::InvalidValue)? {
        *match u32::try_from(name) {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => &mut normalized,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => &mut addressing,
            Ok(CL_SAMPLER_FILTER_MODE) => &mut filter,
            Ok(CL_SAMPLER_MIP_FILTER_MODE) if has_mipmaps => &mut mip_filter,
            Ok(CL_SAMPLER_LOD_MIN) if has_mipmaps => &mut least,
            Ok(CL_SAMPLER_LOD_MAX) if has_mipmaps => &mut greatest,
            _ => bail!(InvalidValue, "{name:#x} is not a sampler property"),
        } = value.try_into().unwrap_or(u32::MAX);
    }
    let detail = [least, greatest].map(f32::from_bits);
    ensure!(
        matches!(mip_filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
        InvalidValue,
        "{mip_filter:#x} is not a filter mode"
    );
    ensure!(detail[0] <= detail[1], InvalidValue, "{detail:?} are not the least and the greatest level of detail");
    let plain = create(context, normalized, addressing, filter)?;
    let inner = rt::Sampler { blends_levels: mip_filter == CL_FILTER_LINEAR, detail, ..plain.inner };
    Ok(Sampler { inner, properties: properties.to_vec(), ..plain })
}

pub fn info(sampler: Raw<Sampler>, name: u32) -> Result<Info> {
    let sampler = sampler.get()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.reference_count().into(),
        CL_SAMPLER_CONTEXT => (&sampler.context).into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.inner.normalized.into(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        CL_SAMPLER_FILTER_MODE => if sampler.inner.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }.into(),
        CL_SAMPLER_PROPERTIES => sampler.properties[..].into(),
        _ => return Err(unknown(name)),
    })
}
