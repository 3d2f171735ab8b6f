//! The functions for what the device does not have.

use super::*;

#[test]
fn they_say_that_the_operation_is_invalid() {
    let plain: [unsafe extern "C" fn() -> i32; 21] = [
        clGetSemaphoreHandleForTypeKHR,
        clReImportSemaphoreSyncFdKHR,
        clGetGLObjectInfo,
        clGetGLTextureInfo,
        clEnqueueAcquireGLObjects,
        clEnqueueReleaseGLObjects,
        clGetGLContextInfoKHR,
        clGetDeviceIDsFromD3D10KHR,
        clEnqueueAcquireD3D10ObjectsKHR,
        clEnqueueReleaseD3D10ObjectsKHR,
        clCreateSubDevicesEXT,
        clRetainDeviceEXT,
        clReleaseDeviceEXT,
        clGetDeviceIDsFromD3D11KHR,
        clEnqueueAcquireD3D11ObjectsKHR,
        clEnqueueReleaseD3D11ObjectsKHR,
        clGetDeviceIDsFromDX9MediaAdapterKHR,
        clEnqueueAcquireDX9MediaSurfacesKHR,
        clEnqueueReleaseDX9MediaSurfacesKHR,
        clEnqueueAcquireEGLObjectsKHR,
        clEnqueueReleaseEGLObjectsKHR,
    ];
    assert_eq!(plain.map(|function| unsafe { function() }), [Code::InvalidOperation as i32; _]);
    let Fixture { context, device, .. } = Fixture::new();
    gives! {
        InvalidOperation => create!(clCreateFromGLTexture(context, 0, 0, 0, 0));
        InvalidOperation => create!(clCreateFromGLTexture2D(context, 0, 0, 0, 0));
        InvalidOperation => create!(clCreateFromGLTexture3D(context, 0, 0, 0, 0));
        InvalidOperation => create!(clCreateFromGLRenderbuffer(context, 0, 0));
        InvalidOperation => create!(clCreateEventFromGLsyncKHR(context, 0));
        InvalidOperation => create!(clCreateFromD3D10BufferKHR(context, 0, 0));
        InvalidOperation => create!(clCreateFromD3D10Texture2DKHR(context, 0, 0, 0));
        InvalidOperation => create!(clCreateFromD3D10Texture3DKHR(context, 0, 0, 0));
        InvalidOperation => create!(clCreateFromD3D11BufferKHR(context, 0, 0));
        InvalidOperation => create!(clCreateFromD3D11Texture2DKHR(context, 0, 0, 0));
        InvalidOperation => create!(clCreateFromD3D11Texture3DKHR(context, 0, 0, 0));
        InvalidOperation => create!(clCreateFromDX9MediaSurfaceKHR(context, 0, 0, 0, 0));
        InvalidOperation => create!(clCreateFromEGLImageKHR(context, 0, 0, 0, 0));
        InvalidOperation => create!(clCreateEventFromEGLSyncKHR(context, 0, 0));
        InvalidValue => create!(clCreateProgramWithBuiltInKernels(context, 1, In(&device), Text(c"k".as_ptr())));
    }
}
