//! The feature `ndarray`: its arrays as arguments, and copies to and from buffers.

use lanecl_runtime::error;
use ndarray::{Array, ArrayBase, Data, DataMut, Dimension, IntoDimension};

use crate::{Arg, Buffer, Device, Error, Input, Output, Pod, Result, StoredAs};

const GAPS: &str = "the array is not in standard layout: pass its `as_standard_layout()`";

impl<'a, S: Data<Elem: Pod>, D: Dimension> From<&'a ArrayBase<S, D>> for Arg<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.as_slice().map_or(Self::refused(GAPS), Self::from)
    }
}

impl<'a, S: DataMut<Elem: Pod>, D: Dimension> From<&'a mut ArrayBase<S, D>> for Arg<'a> {
    fn from(array: &'a mut ArrayBase<S, D>) -> Self {
        array.as_slice_mut().map_or(Self::refused(GAPS), Self::from)
    }
}

impl<'a, T, S: Data<Elem: StoredAs<T>>, D: Dimension> Input<'a, T> for &'a ArrayBase<S, D> {}
impl<'a, T, S: DataMut<Elem: StoredAs<T>>, D: Dimension> Output<'a, T> for &'a mut ArrayBase<S, D> {}

impl Device {
    /// A buffer with a copy of an array of any layout, whose last index runs fastest there.
    ///
    /// An array in standard layout can also go straight to a launch.
    ///
    /// ```
    /// use lanecl::{Device, args};
    ///
    /// let (device, mut a) = (Device::new(), ndarray::array![[1, 2, 3], [4, 5, 6]]);
    /// let source = "kernel void negate(global int *x) { x[get_global_id(0)] *= -1; }";
    /// let negate = device.build(source)?.kernel("negate")?;
    /// negate.launch(a.len(), args![&mut a])?;
    /// assert_eq!(device.buffer_from_array(&a.t())?.to_array((3, 2))?, ndarray::array![[-1, -4], [-2, -5], [-3, -6]]);
    /// assert!(negate.launch(0, args![&a.t()]).unwrap_err().to_string().contains("standard layout"));
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn buffer_from_array<S: Data<Elem: Pod>, D: Dimension>(
        &self,
        array: &ArrayBase<S, D>,
    ) -> Result<Buffer<S::Elem>> {
        self.buffer_from(array.as_standard_layout().as_slice().expect("it is in standard layout"))
    }
}

impl<T: Pod> Buffer<T> {
    /// A copy as an array of this shape, which must have as many elements.
    pub fn to_array<D: IntoDimension>(&self, shape: D) -> Result<Array<T, D::Dim>> {
        let (shape, len) = (shape.into_dimension(), self.len());
        let differs = error!(InvalidValue, "shape {:?} does not have the buffer's {len} elements", shape.slice());
        Array::from_shape_vec(shape, self.to_vec()?).map_err(|_| Error::new(differs))
    }
}
