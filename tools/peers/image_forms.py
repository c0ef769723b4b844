"""Writes images in many forms, each with the pixels and the ImageNet tensor that Pillow gives.

Usage: image_forms.py OUTPUT_FOLDER [FOLDER_OF_MORE_IMAGES]
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

ORIENTATION = 0x0112


def write_forms(folder: Path) -> None:
    random = np.random.default_rng(0)
    rgba = Image.fromarray(random.integers(0, 256, (37, 53, 4), dtype=np.uint8))
    rgb = rgba.convert("RGB")
    cmyk = Image.frombytes("CMYK", rgba.size, rgba.tobytes())
    deep = Image.fromarray(random.integers(0, 65536, (37, 53), dtype=np.uint16))
    turned = Image.Exif()
    turned[ORIENTATION] = 6

    cmyk.save(folder / "cmyk.jpg")
    rgb.save(folder / "422.jpg", subsampling=1)
    rgb.save(folder / "really a png.jpg", format="PNG")
    rgb.save(folder / "Café à midi.JPEG")
    rgb.resize((8000, 6000)).save(folder / "phone.jpg", exif=turned)
    rgb.resize((3, 2)).save(folder / "tiny.png")
    for extension in ("png", "webp", "tif"):
        rgb.save(folder / f"turned.{extension}", exif=turned)
    rgb.save(folder / "frames.webp", save_all=True, append_images=[ImageOps.flip(rgb)])
    rgb.save(folder / "frames.gif", save_all=True, append_images=[ImageOps.flip(rgb)])
    rgb.quantize(16).save(folder / "transparent.gif", transparency=3, interlace=False)
    rgba.save(folder / "alpha.webp", lossless=True, exact=True)
    for name, image in {"rgb": rgb, "grey": rgb.convert("L"), "bits": rgb.convert("1")}.items():
        for extension in ("tif", "ppm", "bmp"):
            image.save(folder / f"{name}.{extension}")
    for name, image in {"alpha": rgba, "cmyk": cmyk, "deep": deep, "16": rgb.quantize(16)}.items():
        image.save(folder / f"{name}.tiff", compression="tiff_lzw")
    rgb.save(folder / "jpeg.tif", compression="jpeg")
    rgb.convert("1").save(folder / "fax.tif", compression="group4")
    rgba.save(folder / "alpha.bmp")
    deep.save(folder / "deep.pgm")
    samples = random.integers(0, 1001, (5, 7, 3)).astype(">u2")
    (folder / "deep.ppm").write_bytes(b"P6 7 5 1000\n" + samples.tobytes())


def pixels_of(path: Path) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):  # convert() would clip these rather than scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB")


def tensor_of(image: Image.Image) -> np.ndarray:
    width, height = (side * 256 // min(image.size) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    resized = image.resize((width, height), Image.Resampling.BILINEAR)
    values = np.asarray(resized.crop((left, top, left + 224, top + 224))) / 255
    normalized = (values - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.ascontiguousarray(normalized.transpose(2, 0, 1)[None], np.float32)


def main() -> None:
    output = Path(sys.argv[1])
    images = output / "images"
    images.mkdir(parents=True)
    write_forms(images)
    for more in sys.argv[2:]:
        for path in Path(more).glob("*/*"):
            shutil.copy(path, images / f"{path.parent.name}-{path.name}")
    for path in images.iterdir():
        image = pixels_of(path)
        np.save(output / f"{path.name}.pixels.npy", np.asarray(image))
        np.save(output / f"{path.name}.tensor.npy", tensor_of(image))


if __name__ == "__main__":
    main()
