import Cropper from "cropperjs";
import "cropperjs/dist/cropper.css";
import type { Area } from "../../device/raster";

export interface Framing {
  /** In the photo's own pixels, which do not depend on the screen. */
  area(): Area;
  zoom(step: number): void;
  move(across: number, down: number): void;
  stop(): void;
}

export function startFraming(image: HTMLImageElement): Promise<Framing> {
  const stage = image.parentElement!;
  let area: Area = { x: 0, y: 0, width: image.naturalWidth, height: image.naturalHeight };
  let cropper: Cropper | undefined;
  let ready = false;

  return new Promise((resolve) => {
    // The library's own answer to a resize moves the crop, so it starts afresh and is told where the crop was.
    const resized = new ResizeObserver(() => {
      ready = false;
      cropper?.destroy();
      cropper = new Cropper(image, {
        viewMode: 1,
        dragMode: "move",
        responsive: false,
        background: false,
        guides: false,
        center: false,
        checkOrientation: false,
        toggleDragModeOnDblclick: false,
        minContainerHeight: 0,
        crop: ({ detail: { x, y, width, height } }) => void (ready && (area = { x, y, width, height })),
        ready() {
          cropper!.setData(area);
          ready = true;
          stage.querySelectorAll(".cropper-container img").forEach((copy) => copy.setAttribute("alt", ""));
          resolve(framing);
        },
      });
    });
    const framing: Framing = {
      area: () => ({
        x: Math.round(area.x),
        y: Math.round(area.y),
        width: Math.round(area.width),
        height: Math.round(area.height),
      }),
      zoom: (step) => void cropper?.zoom(step),
      move: (across, down) => void cropper?.move(across, down),
      stop: () => (resized.disconnect(), void cropper?.destroy()),
    };
    resized.observe(stage);
  });
}
