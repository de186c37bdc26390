//! OCI registries: guests, laid out as WebAssembly artifacts, and the image of the Jobs.

mod blob;
mod docker;
mod image;
mod join;
mod oauth;
mod pull;
mod push;
mod registry;
mod tag;

pub use self::image::{Image, ImageFile};
pub use self::pull::pull;
pub use self::push::push;
pub use self::tag::ImageTag;
