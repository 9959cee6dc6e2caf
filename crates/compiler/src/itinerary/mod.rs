//! Takes arrays that lie in the host's memory through a device, within a budget of its memory.
//!
//! An *itinerary* is a list of *crossings*. In each, the arrays go over the bus and back once, cut into *bricks*: equal
//! boxes that one plan transforms apart from each other. The bus is far slower than the device, so the best itinerary
//! has the fewest crossings.
//!
//! | Transform | Crossings | Its bricks |
//! |---|---|---|
//! | A batch whose items fit | 1 | Some items |
//! | A volume whose planes fit | 2 | Slabs of some planes, then pencils along the first axis |
//! | An axis that does not fit, as an `A × B` matrix | 2 | Some columns, then some rows |
//! | The same, if no factors of its length fit | 5 | Likewise, for Bluestein's algorithm |
//!
//! | File | Its job |
//! |---|---|
//! | `view` | Says where in the host's memory each point of an array is |
//! | `step` | What one crossing computes |
//! | `reduction` | Makes a plain DFT of the transform along one axis |
//! | `long_axis` | Writes that DFT out as steps |
//! | `router` | Knows the call |
//! | `phase` | Deals its axes into groups that fit, and long ones |
//! | `group` | Writes a group out as a step |
//! | `home` | Finds room for the data between two phases |
//! | `route` | Writes the whole problem out as steps |
//! | `crossing` | Cuts a step into bricks |
//! | `search` | Finds the steps and the bricks for a budget |

mod crossing;
mod group;
mod home;
mod long_axis;
mod phase;
mod reduction;
mod route;
mod router;
mod search;
mod step;
mod strided;
mod view;

pub use self::crossing::{Brick, Cargo, Crossing};
pub use self::route::uncut_axes;
pub use self::router::{Overlap, Request};
pub use self::search::{Itinerary, Limits, Needs, Search};
pub use self::strided::{Runs, Strided};
pub use self::view::{Memory, SPARES};
