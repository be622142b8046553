// flags: -Xbatch -XX:PerMethodRecompilationCutoff=3 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OnCue::step

import java.util.Scanner;

// A ladder whose phases from 3 on stick. Each line on stdin lists phases: it runs a batch of each,
// prints `ran`, and goes on with the last. With the argument `full` it first fills the code cache.
public class OnCue implements StuckShapes.Shape {
    static volatile int current;

    public int step(int phase, int x) {
        return phase == 0 ? x + 1 : phase == 1 ? x * 3 : phase == 2 ? ~x : phase == 3 ? x - 7 : -x;
    }

    public static void main(String[] args) throws Exception {
        OnCue ladder = new OnCue();
        StuckShapes.train(ladder);
        if (args[0].equals("full")) {
            CodeCacheFull.main(new String[] {"0"});
        } else {
            System.out.println("ready");
        }
        HealStress.start(() -> {
            while (true) {
                StuckShapes.batch(ladder, current);
            }
        });
        for (Scanner in = new Scanner(System.in); in.hasNextLine(); System.out.println("ran")) {
            int last = current;
            for (String phase : in.nextLine().split(" ")) {
                StuckShapes.batch(ladder, last = Integer.parseInt(phase));
            }
            current = last;
        }
    }
}
