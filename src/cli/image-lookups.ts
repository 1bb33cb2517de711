import type { ImageUser } from '../policy/fsgroup/images.ts';
import type { RegistrySettings } from '../policy/fsgroup/settings.ts';

/** Makes a report. With `--lookup-images` it is made again once the images that it asks about have been looked up. */
export async function withImageUsers<Report>(
  { lookupImages }: { lookupImages?: boolean },
  settings: RegistrySettings,
  report: (imageUser?: (image: string) => ImageUser) => Report | Promise<Report>,
): Promise<Report> {
  if (!lookupImages) return report();
  const [{ DEFAULT_TIMES, ImageUsers }, { ImageAnswers }] = await Promise.all([
    import('../registry/image-users.ts'),
    import('../registry/image-answers.ts'),
  ]);
  const images = new ImageAnswers(await ImageUsers.open(settings, { waitMs: DEFAULT_TIMES.limitMs }));
  return images.settle(() => report(images.imageUser));
}
