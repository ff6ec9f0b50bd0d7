import java.io.IOException;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;
import org.apache.hadoop.mapreduce.lib.output.*;

/** The classic design. Step one pairs up each person's friends; step two gathers each user's pairs and ranks them. */
public class TwoSteps {
    static final int ALREADY_FRIENDS = -1;

    public static class SymmetrizeMapper extends Mapper<LongWritable, Text, IntWritable, IntWritable> {
        public void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
            if (offset.get() == 0) return;
            String[] ids = line.toString().split(",");
            IntWritable one = new IntWritable(Integer.parseInt(ids[0])), other = new IntWritable(Integer.parseInt(ids[1]));
            out.write(one, other);
            out.write(other, one);
        }
    }

    /** Writes user -> (candidate, mutual friend), packed into a long. */
    public static class PathReducer extends Reducer<IntWritable, IntWritable, IntWritable, LongWritable> {
        public void reduce(IntWritable person, Iterable<IntWritable> neighbors, Context out) throws IOException, InterruptedException {
            Set<Integer> friends = new TreeSet<>();
            for (IntWritable friend : neighbors) if (friend.get() != person.get()) friends.add(friend.get());
            for (int user : friends) {
                out.write(person, pack(user, ALREADY_FRIENDS));
                for (int other : friends) if (other != user) out.write(new IntWritable(user), pack(other, person.get()));
            }
        }
    }

    public static class RankReducer extends Reducer<IntWritable, LongWritable, IntWritable, Text> {
        public void reduce(IntWritable user, Iterable<LongWritable> paths, Context out) throws IOException, InterruptedException {
            Map<Integer, List<Integer>> mutual = new HashMap<>();
            for (LongWritable path : paths) mutual.computeIfAbsent((int) (path.get() >> 32), c -> new ArrayList<>()).add((int) path.get());
            mutual.values().removeIf(friends -> friends.contains(ALREADY_FRIENDS));
            List<Integer> candidates = new ArrayList<>(mutual.keySet());
            candidates.sort(Comparator.<Integer>comparingInt(c -> -mutual.get(c).size()).thenComparingInt(c -> c));
            for (int i = 0; i < Math.min(10, candidates.size()); i++) {
                List<Integer> friends = mutual.get(candidates.get(i));
                Collections.sort(friends);
                List<Integer> preview = friends.subList(0, Math.min(5, friends.size()));
                out.write(user, new Text(candidates.get(i) + "\t" + (i + 1) + "\t" + friends.size() + "\t" + preview));
            }
        }
    }

    static LongWritable pack(int candidate, int friend) {
        return new LongWritable((long) candidate << 32 | friend & 0xFFFFFFFFL);
    }

    static Job createJob(String input, String output, String temporaryDirectory) throws IOException {
        Configuration settings = new Configuration();
        int cores = Runtime.getRuntime().availableProcessors();
        settings.set("hadoop.tmp.dir", temporaryDirectory);
        settings.set("mapreduce.jobtracker.staging.root.dir", temporaryDirectory + "/staging");
        settings.setInt("mapreduce.local.map.tasks.maximum", cores);
        settings.setInt("mapreduce.local.reduce.tasks.maximum", cores);
        settings.setInt("mapreduce.client.completion.pollinterval", 100);
        Job job = Job.getInstance(settings);
        job.setNumReduceTasks(cores);
        job.setOutputKeyClass(IntWritable.class);
        job.setOutputValueClass(LongWritable.class);
        FileInputFormat.addInputPath(job, new Path(input));
        FileOutputFormat.setOutputPath(job, new Path(temporaryDirectory, output));
        return job;
    }

    public static void main(String[] arguments) throws Exception {
        Job first = createJob(arguments[0], "paths", arguments[1]);
        first.setMapperClass(SymmetrizeMapper.class);
        first.setMapOutputValueClass(IntWritable.class);
        first.setReducerClass(PathReducer.class);
        first.setOutputFormatClass(SequenceFileOutputFormat.class);
        if (!first.waitForCompletion(false)) System.exit(1);

        Job second = createJob(arguments[1] + "/paths", "ranked", arguments[1]);
        second.setInputFormatClass(SequenceFileInputFormat.class);
        second.setReducerClass(RankReducer.class);
        System.exit(second.waitForCompletion(false) ? 0 : 1);
    }
}
