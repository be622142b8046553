// flags: -Xbatch -XX:PerMethodRecompilationCutoff=3 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ExactCount::step

import java.util.Scanner;

// Echoes a line, takes ExactCount's traps and exits at once with the status in its argument.
public class BriefJob {
    public static void main(String[] args) {
        System.out.println("ready");
        System.err.println("read " + new Scanner(System.in).nextLine());
        for (int mode = 0; mode < 3; mode++) {
            ExactCount.call(mode, 200_000);
        }
        ExactCount.call(4, 20_000);
        ExactCount.call(8, 1000);
        System.exit(Integer.parseInt(args[0]));
    }
}
