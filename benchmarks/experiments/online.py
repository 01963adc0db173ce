"""How far the browser's movies are from a study's stimuli, as Chromium itself decodes them.

python benchmarks/run.py online -- [STUDY]

The figures are the worst of 12 clips. With no study, one in noise is made of the synthetic talker.
"""

import argparse
import base64
import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from scipy.signal import butter, correlate, resample_poly, sosfiltfilt

import eigenlips
from eigenlips.experiments.online.site import ENCODINGS
from eigenlips.stimuli import read_stimulus
from eigenlips.stimuli.export.copies import movie_file, write_movies

N_CLIPS, EVERY = 12, 10  # and every tenth frame
RATE = 48_000
NO_RUMBLE = butter(4, 100, "highpass", fs=RATE, output="sos")  # Opus turns the phase of that

DECODE = """async ({content, times, fps, width, height, hasSound, rate}) => {
  const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
  const video = document.body.appendChild(document.createElement("video"));
  video.src = URL.createObjectURL(new Blob([bytes]));
  await new Promise((resolve) => (video.oncanplaythrough = resolve));
  const pen = new OffscreenCanvas(width, height).getContext("2d");
  pen.imageSmoothingEnabled = false;
  const frames = [];
  for (const time of times) {
    video.currentTime = time;
    await new Promise((resolve) => (video.onseeked = resolve));
    let frame;
    do {  // the picture may follow the event
      frame?.close();
      await new Promise(requestAnimationFrame);
      frame = new VideoFrame(video);
    } while (Math.abs(frame.timestamp / 1e6 - time) > 1 / fps);
    pen.drawImage(frame, 0, 0, width, height);
    frame.close();
    frames.push([...pen.getImageData(0, 0, width, height).data]);
  }
  if (!hasSound) return {frames};
  const sound = await new OfflineAudioContext(1, 1, rate).decodeAudioData(bytes.buffer);
  return {frames, sound: JSON.stringify([...sound.getChannelData(0)])};
}"""


def compare(page, movie, stimulus):
    """Return the picture's RMS error, and for sound its lag in ms and its error in dB."""
    numbers = np.arange(EVERY, len(stimulus.frames), EVERY)
    height, width = stimulus.frames.shape[1:3]
    request = {"content": base64.b64encode(movie.read_bytes()).decode(), "rate": RATE}
    request |= {"times": ((numbers + 0.5) / stimulus.fps).tolist(), "width": width}
    request |= {"height": height, "fps": stimulus.fps, "hasSound": stimulus.sound is not None}
    decoded = page.evaluate(DECODE, request)
    shown = np.reshape(decoded["frames"], (-1, height, width, 4))[..., :3]
    meant = stimulus.frames[numbers].reshape(len(numbers), height, width, -1)
    picture = np.sqrt(np.mean(np.square(shown - meant)))
    if stimulus.sound is None:
        return picture, np.nan, np.nan
    heard = np.fromstring(decoded["sound"].strip("[]"), sep=",")
    sound = resample_poly(stimulus.sound, RATE, stimulus.sample_rate)
    heard, sound = sosfiltfilt(NO_RUMBLE, heard), sosfiltfilt(NO_RUMBLE, sound)
    lag = correlate(heard, sound).argmax() - len(sound) + 1
    heard = np.roll(heard, -lag)
    length = min(len(heard), len(sound))
    error = np.sum(np.square(heard[:length] - sound[:length])) / np.sum(np.square(sound))
    return picture, abs(lag) * 1000 / RATE, 10 * np.log10(error)


def synthetic_study(folder):
    eigenlips.corpus.write_synthetic_talker(folder / "videos", 60)
    stimuli = {"cross": [{"picture": "original", "snr": [-12, 0]}], "items_per_condition": 6}
    study = eigenlips.Study.create(folder / "study", folder / "videos", stimuli=stimuli)
    study.make_stimuli()
    return study


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?")
    given = parser.parse_args().study
    print("| Movies | RMS error, grey levels | Sound's lag, ms | Its error over 100 Hz, dB |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        study = eigenlips.Study(given) if given else synthetic_study(Path(folder))
        rows = study.load_manifest().query("picture != 'none'")[:N_CLIPS]
        write_movies(study.stimuli, rows, Path(folder), width=384, encodings=ENCODINGS)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for encoding in ENCODINGS:
            figures = []
            for name in rows["stim_file"]:
                movie = Path(folder, movie_file(name, encoding))
                figures.append(compare(page, movie, read_stimulus(study.stimuli / name)))
            picture, lag, error = np.nanmax(figures, axis=0)
            print(f"| {encoding.container} | {picture:.1f} | {lag:.1f} | {error:.0f} |")


if __name__ == "__main__":
    main()
