import Cropper from "cropperjs";
import type { Area } from "../../device/raster";

export interface Framing {
  /** In the photo's own pixels, which do not depend on the screen. */
  area(): Area;
  zoom(step: number): void;
  move(across: number, down: number): void;
  stop(): void;
}

// In screen pixels.
const SMALLEST_FRAME = 48;
const SLACK = 0.01;
const corner = (side: string) => `<cropper-handle class="corner" action="${side}-resize"></cropper-handle>`;
const TEMPLATE = `<cropper-canvas>
  <cropper-image scalable translatable></cropper-image>
  <cropper-handle action="move" plain></cropper-handle>
  <cropper-selection resizable precise>
    <cropper-handle class="face" action="move" plain></cropper-handle>
    ${["nw", "ne", "sw", "se"].map(corner).join("")}
  </cropper-selection>
</cropper-canvas>`;

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

/** A frame that stays on the photo, and a photo that stays under the frame. The library enforces neither. */
export async function startFraming(image: HTMLImageElement): Promise<Framing> {
  const cropper = new Cropper(image, { template: TEMPLATE });
  const [canvas, photo, box] = [
    cropper.getCropperCanvas()!,
    cropper.getCropperImage()!,
    cropper.getCropperSelection()!,
  ];
  const { naturalWidth, naturalHeight } = image;
  photo.$image.alt = "";
  await photo.$ready();

  // The photo's matrix scales it about its centre.
  const placed = ([scale, , , , across, down] = photo.$getTransform()) => ({
    scale,
    x: across + (naturalWidth * (1 - scale)) / 2,
    y: down + (naturalHeight * (1 - scale)) / 2,
  });
  const place = (scale: number, x: number, y: number) =>
    photo.$setTransform(
      scale,
      0,
      0,
      scale,
      x - (naturalWidth * (1 - scale)) / 2,
      y - (naturalHeight * (1 - scale)) / 2,
    );

  const framed = (): Area => {
    const { scale, x, y } = placed();
    return { x: (box.x - x) / scale, y: (box.y - y) / scale, width: box.width / scale, height: box.height / scale };
  };
  let fitting = false;
  const fit = ({ x, y, width, height }: Area) => {
    const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
    if (!scale) return;
    const [left, top] = [(canvas.clientWidth - width * scale) / 2, (canvas.clientHeight - height * scale) / 2];
    fitting = true;
    place(scale, left - x * scale, top - y * scale);
    box.$change(left, top, width * scale, height * scale);
    fitting = false;
  };
  fit({ x: 0, y: 0, width: naturalWidth, height: naturalHeight });
  const resized = new ResizeObserver(() => fit(framed()));
  resized.observe(canvas);

  photo.addEventListener("transform", (event) => {
    if (fitting) return;
    const wanted = placed((event as CustomEvent).detail.matrix);
    const scale = Math.max(wanted.scale, box.width / naturalWidth, box.height / naturalHeight);
    const x = clamp(wanted.x, box.x + box.width - naturalWidth * scale, box.x);
    const y = clamp(wanted.y, box.y + box.height - naturalHeight * scale, box.y);
    if (Math.hypot(x - wanted.x, y - wanted.y, (scale - wanted.scale) * naturalWidth) < SLACK) return;
    event.preventDefault();
    place(scale, x, y);
  });
  box.addEventListener("change", (event) => {
    if (fitting) return;
    const wanted: Area = (event as CustomEvent).detail;
    const { scale, ...origin } = placed();
    const [x, y] = [Math.max(wanted.x, origin.x, 0), Math.max(wanted.y, origin.y, 0)];
    const width = Math.min(wanted.x + wanted.width, origin.x + naturalWidth * scale, canvas.clientWidth) - x;
    const height = Math.min(wanted.y + wanted.height, origin.y + naturalHeight * scale, canvas.clientHeight) - y;
    if (width < Math.min(SMALLEST_FRAME, box.width) || height < Math.min(SMALLEST_FRAME, box.height)) {
      event.preventDefault();
    } else if (Math.hypot(width - wanted.width, height - wanted.height) > SLACK) {
      event.preventDefault();
      box.$change(x, y, width, height);
    }
  });

  return {
    area() {
      const area = framed();
      const [x, y] = [Math.round(area.x), Math.round(area.y)];
      return { x, y, width: Math.round(area.x + area.width) - x, height: Math.round(area.y + area.height) - y };
    },
    zoom(step) {
      const { x, y } = placed();
      photo.$zoom(step, box.x + box.width / 2 - x, box.y + box.height / 2 - y);
    },
    move: (across, down) => void photo.$move(across, down),
    stop: () => (resized.disconnect(), cropper.destroy()),
  };
}
