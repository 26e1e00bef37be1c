"use strict";

const LONGEST_SIDE_PX = 960;
const JPEG_QUALITY = 0.92;
const RETRY_MS = 1000;
const VERDICTS = { bona_fide: "Live", attack: "Attack", no_face: "No face" };
const REASONS = {
  low_score: () => "The score is below the threshold.",
  part_of_video: (result) => `It looks like an attack from ${result.from_seconds} s to ${result.to_seconds} s.`,
  other_face: () => "Another face in view is an attack.",
};

const element = (id) => document.getElementById(id);
const [video, picture] = [element("video"), element("picture")];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Aborted when the user turns to something else, so that a late answer is never shown over another picture.
let current = new AbortController();
let lastFile = null;

async function score(body, signal) {
  const token = element("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch("score", { method: "POST", body, headers, signal });
  element("sign-in").hidden = response.status !== 401;
  if (response.status === 401) throw new Error("Enter this server's token above.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function say(headline, detail = "", verdict = "") {
  // A screen reader announces every change of the headline.
  if (element("verdict").textContent !== headline) element("verdict").textContent = headline;
  element("verdict").className = verdict;
  element("detail").textContent = detail;
  element("faces").replaceChildren();
  element("boxes").replaceChildren();
}

// `size` is that of the picture which was scored. Without it, no boxes are drawn.
function show(result, size) {
  say(VERDICTS[result.verdict], `${REASONS[result.reason]?.(result) ?? ""} ${result.remark}`, result.verdict);
  for (const face of result.faces) {
    const label = `${VERDICTS[face.verdict]} ${face.score.toFixed(2)}`;
    const row = element("faces").appendChild(document.createElement("li"));
    row.textContent = label + (face.main && result.faces.length > 1 ? " (main person)" : "");
    if (size) drawBox(face, label, size);
  }
}

function drawBox(face, label, { width, height }) {
  const box = element("boxes").appendChild(document.createElement("div"));
  const [left, top, across, down] = face.box.map((value, index) => `${(100 * value) / (index % 2 ? height : width)}%`);
  Object.assign(box.style, { left, top, width: across, height: down });
  box.className = face.verdict;
  box.appendChild(document.createElement("span")).textContent = label;
}

function display(media) {
  for (const own of [video, picture]) own.hidden = own !== media;
  element("view").hidden = !media;
  element("hint").hidden = Boolean(media);
}

function reset() {
  current.abort();
  current = new AbortController();
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = lastFile = null;
  for (const media of [video, picture]) {
    URL.revokeObjectURL(media.src);
    media.removeAttribute("src");
  }
  element("camera").textContent = "Start camera";
  display(null);
  say("Nothing judged yet");
  return current.signal;
}

async function judgeFile(file) {
  const signal = reset();
  const media = file.type.startsWith("video/") ? video : picture;
  lastFile = file;
  media.src = URL.createObjectURL(file);
  video.controls = true;
  say("Judging…");
  // A browser cannot show every format that padflow reads.
  const shown = media === video || (await picture.decode().then(() => true, () => false));
  if (signal.aborted) return;
  display(shown ? media : null);
  try {
    const size = shown && media === picture && { width: picture.naturalWidth, height: picture.naturalHeight };
    show(await score(file, signal), size);
  } catch (error) {
    if (!signal.aborted) say("Not judged", error.message);
  }
}

async function judgeCamera() {
  const signal = reset();
  try {
    if (!navigator.mediaDevices) throw new Error("A browser offers its camera only on localhost or over HTTPS.");
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: { ideal: 1280 } } });
    if (signal.aborted) return stream.getTracks().forEach((track) => track.stop());
    Object.assign(video, { srcObject: stream, controls: false });
    element("camera").textContent = "Stop camera";
    display(video);
    await video.play();
  } catch (error) {
    if (signal.aborted) return;
    reset();
    return say("No camera", error.message);
  }
  const canvas = document.createElement("canvas");
  while (!signal.aborted) {
    // This waits for a new frame, so nothing is sent while the page is hidden.
    await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    try {
      show(await score(await snapshot(canvas), signal), canvas);
    } catch (error) {
      if (!signal.aborted) say("Not judged", error.message);
      await sleep(RETRY_MS);
    }
  }
}

function snapshot(canvas) {
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(video.videoWidth, video.videoHeight));
  canvas.width = Math.round(video.videoWidth * scale);
  canvas.height = Math.round(video.videoHeight * scale);
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

element("camera").addEventListener("click", () => (video.srcObject ? reset() : judgeCamera()));
element("file").addEventListener("change", ({ target }) => {
  if (target.files.length) judgeFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  if (lastFile) judgeFile(lastFile);
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && event.dataTransfer.files.length) judgeFile(event.dataTransfer.files[0]);
  });
}
fetch("health")
  .then((response) => response.json())
  .then((health) => (element("threshold").textContent = `The threshold is ${health.threshold.toFixed(2)}.`));
