import java.util.stream.IntStream;

/** Counts primes in several threads, recovers from a stack overflow, and runs a child. */
public class Primes {
    static boolean isPrime(int n) {
        return IntStream.rangeClosed(2, (int) Math.sqrt(n)).noneMatch(d -> n % d == 0);
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(2, 500_000).parallel().filter(Primes::isPrime).count());
        try {
            recurse(0);
        } catch (StackOverflowError error) {
            System.out.println("overflowed");
        }
        System.out.println(new ProcessBuilder("true").start().waitFor());
    }
}
